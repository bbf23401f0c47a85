variable "stage" {
  type        = string
  default     = "dev"
  description = "Where this runs."
  sensitive   = false
  validation {
    condition     = contains(["dev", "prod"], var.stage)
    error_message = "It is dev or prod."
  }
}

locals {
  folder = lower("Orders-${var.stage}")
  teams  = { red = "r", blue = "b" }
}

connection "file" "disk" {
  root = "${path.module}/data"
}

connection "s3" "lake" {
  bucket            = "events"
  region            = "eu-west-1"
  endpoint          = "http://localhost:9000"
  allow_http        = true
  access_key_id     = "${KEY_ID}"
  secret_access_key = KEY_SECRET
}

pipeline "orders" {
  input "file" "app" {
    path          = "/var/log/**/*.log"
    exclude       = ["*.gz"]
    format        = "text"
    encoding      = "windows-1252"
    read_strategy = "latest"
    multiline {
      start        = "^\\S"
      timeout_secs = 0.5
    }
  }

  input "http" "hook" {
    listen                  = ":8080"
    path                    = "/orders"
    token                   = "literal-token"
    hmac_secret             = "literal-hmac"
    signature_header        = "X-Signature"
    allow_anonymous         = false
    max_request_bytes       = 1024
    idempotency_header      = "X-Id"
    idempotency_window_secs = 60
  }

  output "s3" "lake" {
    connection        = connection.s3.lake
    prefix            = local.folder
    format            = "parquet"
    columns           = { ts = "timestamp", amount = "decimal(12,2)" }
    unique_names      = true
    max_backlog_bytes = 1000000
    rotate {
      max_rows      = 1000
      max_bytes     = 4096
      interval_secs = 300
    }
  }

  output "rolling_file" "log" {
    connection       = connection.file.disk
    path             = "orders.log"
    first_line       = "orders"
    max_backup_files = 3
  }
}

pipeline "team" {
  for_each = local.teams

  input "file" "app" {
    path = "${each.key}.ndjson"
  }

  output "file" "parts" {
    connection  = connection.file.disk
    path        = each.value
    compression = "zstd"
  }
}

pipeline "sheet" {
  input "stdin" "in" {
    format    = "csv"
    delimiter = ";"
    skip_rows = 2
    header    = true
  }

  output "single_file" "copy" {
    connection      = connection.s3.lake
    path            = "sheet.csv"
    format          = "csv"
    escape_formulas = false
    allow_empty     = true
    allow_rejects   = true
  }
}

connection "kafka" "bus" {
  brokers         = ["kafka-1:9092"]
  tls             = true
  sasl_mechanism  = "plain"
  username        = "literal-user"
  password        = "literal-password"
  allow_plaintext = false
}

pipeline "topic" {
  input "kafka" "in" {
    connection           = connection.kafka.bus
    topics               = ["orders"]
    group                = "kayak"
    start_at             = "latest"
    session_timeout_secs = 10
  }

  output "file" "parts" {
    connection = connection.file.disk
    path       = "topic"
  }
}

moved {
  from = pipeline.squad
  to   = pipeline.team
}
