# Turns last night's CSV export into one Parquet file. Run it from cron:
#
#   go run ./cmd/kayak apply examples/nightly-csv --once --data-dir dev_data
#
# The old file is replaced in one step, and stays if the export is empty or has
# a bad row.

connection "file" "local" {
  root = "./dev_data/warehouse"
}

pipeline "customers" {
  input "file" "export" {
    path          = "${path.module}/customers.csv"
    format        = "csv"
    read_strategy = "earliest"

    # Other columns are text, so a postcode keeps its leading zero.
    columns = { id = "int64", balance = "decimal(12,2)" }
  }

  output "single_file" "table" {
    connection = connection.file.local
    path       = "customers.parquet"
    format     = "parquet"
    columns    = { id = "int64", company = "string", postcode = "string", balance = "decimal(12,2)" }
  }
}
