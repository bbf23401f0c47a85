# Lands sample orders in parts of ten rows. kayak remembers what it has read,
# so a second run lands only the lines that have been added since.

connection "file" "local" {
  root = "./dev_data/events" # must lie inside --data-dir
}

pipeline "orders" {
  input "file" "sample" {
    path = "${path.module}/orders.ndjson"
  }

  output "file" "disk" {
    connection = connection.file.local
    path       = "orders"

    rotate {
      max_rows      = 10
      interval_secs = 60
    }
  }
}
