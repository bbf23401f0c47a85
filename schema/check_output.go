package schema

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"kayak/internal/sandbox"
)

func (o *FileOutput) check(d *decoder) {
	o.Encoding.check(d)
	o.Parts.check(d, o.Path, o.Columns)
	d.checkPath("path", o.Path)
}

func (o *S3Output) check(d *decoder) {
	o.Encoding.check(d)
	o.Parts.check(d, o.Prefix, o.Columns)
	o.Storage.check(d)
	d.checkPath("prefix", o.Prefix)
	const advice = "Rows reach the bucket only when their part closes."
	switch {
	case o.Rotate == nil:
		d.refuse("rotate", "%s Add a block such as rotate { interval_secs = 300 }.", advice)
	case *o.Rotate == Rotate{} && o.Known("rotate.max_rows") && o.Known("rotate.max_bytes") && o.Known("rotate.interval_secs"):
		d.refuse("rotate", "%s Set max_rows, max_bytes or interval_secs above 0.", advice)
	}
}

func (o *RollingFileOutput) check(d *decoder) {
	d.checkFilePath(o.Path)
	if o.Rotate != nil && o.Rotate.MaxRows != 0 {
		d.refuse("rotate.max_rows", "A rolling_file does not count its rows. Use max_bytes or interval_secs.")
	}
	if strings.ContainsAny(o.FirstLine, "\r\n") {
		d.refuse("first_line", "It must be one line. Remove the line break: kayak adds one at its end.")
	}
}

func (o *SingleFileOutput) check(d *decoder) {
	o.Encoding.check(d)
	d.checkFilePath(o.Path)
	if _, onDisk := o.Connection.(*FileConnection); onDisk {
		for _, setting := range storageSettings {
			if o.has(setting) {
				d.refuse(setting, "It is for an s3 connection, and would do nothing on a disk. Remove it.")
			}
		}
	}
	o.Storage.check(d)
}

var (
	storageSettings = []string{"storage_class", "server_side_encryption", "kms_key_id"}

	storageClass = regexp.MustCompile(`^[A-Z_]*$`)
	kmsKeyID     = regexp.MustCompile(`^[\w:/.-]*$`)
)

func (s *Storage) check(d *decoder) {
	if !storageClass.MatchString(s.Class) {
		d.refuse("storage_class", "Write it in capitals, as in STANDARD_IA.")
	}
	if !kmsKeyID.MatchString(s.KMSKeyID) {
		d.refuse("kms_key_id", "Give the key's id, alias or ARN.")
	}
	if s.KMSKeyID != "" && !strings.HasPrefix(s.Encryption, "aws:kms") && d.block.Known("server_side_encryption") {
		d.refuse("kms_key_id", `It has no use without server_side_encryption = "aws:kms".`)
	}
}

// check also resolves Compression.
func (e *Encoding) check(d *decoder) {
	d.checkDelimiter(e.Delimiter)
	usual := "none"
	if e.Format == "parquet" {
		usual = "snappy"
	}
	switch {
	case e.Compression == "":
		e.Compression = usual
	case e.Compression == usual:
		d.block.find("compression").implied = true
	case e.Compression == "snappy" && d.block.Known("format"):
		d.refuse("compression", `Only parquet takes snappy. Use "gzip" or "zstd".`)
	}
}

func (d *decoder) checkPath(setting, value string) {
	if err := sandbox.CheckPath(value); err != nil {
		d.refuse(setting, "%s.", err)
	} else if strings.Contains(value, "://") {
		d.refuse(setting, "%q is a URL: write it relative to the connection.", value)
	}
}

func (d *decoder) checkFilePath(value string) {
	d.checkPath("path", value)
	if _, name := path.Split(value); name == "" || name == "." {
		d.refuse("path", `It must end in the name of a file, such as "out/rows.ndjson".`)
	}
}

// checkInputsEnd refuses a single_file whose inputs would not give it all of
// their rows, and then end.
func (l *loader) checkInputsEnd(p *Pipeline) {
	i := slices.IndexFunc(p.Outputs, func(o Output) bool { _, ok := o.(*SingleFileOutput); return ok })
	if i < 0 {
		return
	}
	const summary = "Input does not suit a single_file"
	output := p.Outputs[i].Header().Address()
	for _, in := range p.Inputs {
		switch in := in.(type) {
		case *StdinInput:
		case *FileInput:
			if in.ReadStrategy != ReadEarliest && in.Known("read_strategy") {
				l.errorf(in.At("read_strategy"), summary, `%s replaces its file with all of the input. Set read_strategy = "earliest".`, output)
			}
		default:
			l.errorf(in.Header().Range, summary, "%s is written when its inputs end, and this one never does. Use another kind of output.", output)
		}
	}
}
