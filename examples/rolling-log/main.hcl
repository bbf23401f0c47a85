# Keeps what a program prints in a log of bounded size:
#
#   some-program | go run ./cmd/kayak apply examples/rolling-log --once --data-dir dev_data

connection "file" "logs" {
  root = "./dev_data/logs"
}

pipeline "console" {
  input "stdin" "program" {
    format = "text"
  }

  output "rolling_file" "log" {
    connection       = connection.file.logs
    path             = "program.log"
    format           = "text"
    max_backup_files = 5

    rotate {
      max_bytes     = 10485760
      interval_secs = 86400
    }
  }
}
