# Parses an nginx access log, leaves out health checks and the visitors'
# addresses, and lands Parquet in a folder for each day. To see what it would do:
#
#   go run ./cmd/kayak plan examples/nginx --data-dir dev_data --preview 3
#   go run ./cmd/kayak apply examples/nginx --data-dir dev_data --once

locals {
  # nginx's "combined" format.
  line = join(" ", [
    "^(?P<address>\\S+) \\S+ \\S+",
    "\\[(?P<time>[^\\]]+)\\]",
    "\"(?P<method>\\S+) (?P<url>\\S+) [^\"]*\"",
    "(?P<status>\\d+) (?P<bytes>\\d+)",
    "\"(?P<referrer>[^\"]*)\" \"(?P<agent>[^\"]*)\"",
  ])
}

connection "file" "local" {
  root = "./dev_data/events"
}

pipeline "access" {
  input "file" "log" {
    path   = "${path.module}/access.log"
    format = "text"
  }

  map {
    set  = regex(local.line, row.message)
    drop = ["message", "address"]
  }

  filter {
    where = row.url != "/healthz"
  }

  map {
    set = { time = parsetime(row.time) }
  }

  output "file" "lake" {
    connection   = connection.file.local
    path         = "access"
    format       = "parquet"
    columns      = { time = "timestamp", method = "string", url = "string", status = "int32", bytes = "int64", agent = "string" }
    partition_by = { day = formatdate("YYYY-MM-DD", row.time) }

    rotate {
      interval_secs = 3600
    }
  }
}
