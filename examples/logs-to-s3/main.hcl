# Lands JSON logs as Parquet in the bucket of docker-compose.yml:
#
#   export S3_ACCESS_KEY_ID=kayak S3_SECRET_ACCESS_KEY=kayak-secret
#   docker compose up --wait
#   go run ./cmd/kayak apply examples/logs-to-s3 --once

variable "endpoint" {
  description = "URL of the S3 store."
  default     = "http://127.0.0.1:9000"
}

connection "s3" "lake" {
  bucket            = "events"
  endpoint          = var.endpoint
  allow_http        = true # only for a store on this machine
  access_key_id     = "${S3_ACCESS_KEY_ID}"
  secret_access_key = "${S3_SECRET_ACCESS_KEY}"
}

pipeline "logs" {
  input "file" "app" {
    path = "${path.module}/app.log*" # with its rotated files
  }

  output "s3" "lake" {
    connection  = connection.s3.lake
    prefix      = "logs"
    format      = "parquet"
    compression = "zstd"

    rotate {
      max_bytes     = 134217728
      interval_secs = 300
    }
  }
}
