# Lands sample page views in the bucket of docker-compose.yml:
#
#   export S3_ACCESS_KEY_ID=kayak S3_SECRET_ACCESS_KEY=kayak-secret
#   docker compose up --wait
#   go run ./cmd/kayak apply examples/s3 --once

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

pipeline "views" {
  input "file" "sample" {
    path = "${path.module}/views.ndjson"
  }

  output "s3" "lake" {
    connection = connection.s3.lake
    prefix     = "views"

    rotate {
      max_rows      = 5
      interval_secs = 60
    }
  }
}
