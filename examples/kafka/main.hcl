# Lands the topic "orders" of docker-compose.yml in its bucket. Start it in
# several terminals, each with a state directory of its own, and the replicas
# share the partitions:
#
#   export S3_ACCESS_KEY_ID=kayak S3_SECRET_ACCESS_KEY=kayak-secret
#   docker compose --profile kafka up --wait
#   go run ./cmd/kayak apply examples/kafka --state-dir dev_data/replica-1
#
# To send rows, type lines of JSON into:
#
#   docker compose exec kafka /opt/kafka/bin/kafka-console-producer.sh \
#     --bootstrap-server 127.0.0.1:9092 --topic orders

variable "broker" {
  description = "A Kafka broker, as host:port."
  default     = "127.0.0.1:9092"
}

variable "endpoint" {
  description = "URL of the S3 store."
  default     = "http://127.0.0.1:9000"
}

connection "kafka" "bus" {
  brokers = [var.broker]
}

connection "s3" "lake" {
  bucket            = "events"
  endpoint          = var.endpoint
  allow_http        = true # only for a store on this machine
  access_key_id     = "${S3_ACCESS_KEY_ID}"
  secret_access_key = "${S3_SECRET_ACCESS_KEY}"
}

pipeline "orders" {
  input "kafka" "orders" {
    connection = connection.kafka.bus
    topics     = ["orders"]
    group      = "kayak-orders"
  }

  output "s3" "lake" {
    connection   = connection.s3.lake
    prefix       = "orders"
    format       = "parquet"
    partition_by = { day = formatdate("YYYY-MM-DD", source.received_at) }

    rotate {
      max_bytes     = 134217728
      interval_secs = 10
    }
  }
}
