package e2e

import (
	"fmt"
	"strings"
)

// tail declares a pipeline that reads NAME.ndjson into the outputs.
func tail(name string, outputs ...string) string {
	return fmt.Sprintf("pipeline %q {\n  input \"file\" \"in\" { path = \"%s.ndjson\" }\n%s}\n", name, name, strings.Join(outputs, ""))
}

// toDisk declares a file output that writes to data/NAME.
func toDisk(name string, settings ...string) string {
	return output("file", name, "connection.file.local", fmt.Sprintf("path = %q", name), settings)
}

// toS3 declares an output that writes under NAME/ on connection.s3.lake.
func toS3(name string, settings ...string) string {
	return output("s3", name, "connection.s3.lake", fmt.Sprintf("prefix = %q", name), settings)
}

// toFixed declares a rolling_file or single_file output that writes data/NAME/FILE.
func toFixed(kind, name, file string, settings ...string) string {
	return output(kind, name, "connection.file.local", fmt.Sprintf(`path = "%s/%s"`, name, file), settings)
}

func output(kind, name, connection, place string, settings []string) string {
	return fmt.Sprintf("  output %q %q {\n    connection = %s\n    %s\n    %s\n  }\n", kind, name, connection, place, strings.Join(settings, "\n    "))
}

func fromStdin(outputs ...string) string {
	return "pipeline \"a\" {\ninput \"stdin\" \"in\" {}\n" + strings.Join(outputs, "") + "}\n"
}

func rotate(trigger string, value float64) string {
	return fmt.Sprintf("rotate { %s = %.2f }", trigger, value)
}
