# Receives GitHub's webhooks and an application's own events on one port.
# README.md beside this file has the commands.

variable "listen" {
  default = "127.0.0.1:8080"
}

connection "file" "local" {
  root = "./dev_data/webhook"
}

pipeline "github" {
  input "http" "hook" {
    listen      = var.listen
    path        = "/github"
    hmac_secret = "${GITHUB_WEBHOOK_SECRET}"

    # A redelivery carries the same id as the delivery that it repeats.
    idempotency_header      = "X-GitHub-Delivery"
    idempotency_window_secs = 7 * 24 * 3600
  }

  output "file" "disk" {
    connection = connection.file.local
    path       = "github"
    rotate {
      interval_secs = 3600
    }
  }
}

pipeline "events" {
  input "http" "app" {
    listen = var.listen
    path   = "/events"
    token  = "${EVENTS_TOKEN}"
  }

  output "file" "disk" {
    connection = connection.file.local
    path       = "events"
    rotate {
      max_rows      = 100000
      interval_secs = 3600
    }
  }
}
