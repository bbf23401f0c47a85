pipeline "a" {
  input "http" "in" {
    listen = "127.0.0.1:0"
    path = "/a"
    idempotency_window_secs = 1000000000
  }
input "file" "log" { path = "a.ndjson" }
  output "file" "live" {
    connection = connection.file.local
    path = "live"
    rotate { max_rows = 12.00 }
  }
  output "rolling_file" "roll" {
    connection = connection.file.local
    path = "roll/app.log"
    rotate { max_bytes = 300.00 }
  }
  output "file" "staged" {
    connection = connection.file.local
    path = "staged"
    format = "parquet"
    partition_by = { odd = row.n % 2 }
    rotate { max_rows = 4.00 }
  }
  output "file" "lent" {
    connection = connection.file.local
    path = "lent"
    format = "json_array"
  }
  output "s3" "up" {
    connection = connection.s3.lake
    prefix = "up"
    format = "csv"
    compression = "gzip"
    columns = { n = "int64", text = "string" }
    rotate { max_rows = 6.00 }
  }
}
