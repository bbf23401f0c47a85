# Throwaway servers for the examples. They keep their data in memory.
#
#   docker compose up --wait                   an S3 store with the bucket "events"
#   docker compose --profile kafka up --wait   also Kafka, with the topic "orders"

services:
  rustfs:
    image: rustfs/rustfs:1.0.0-rc.3
    ports:
      - "127.0.0.1:9000:9000"
    environment:
      RUSTFS_ADDRESS: "0.0.0.0:9000"
      RUSTFS_CONSOLE_ENABLE: "false"
      RUSTFS_ACCESS_KEY: ${S3_ACCESS_KEY_ID:-kayak}
      RUSTFS_SECRET_KEY: ${S3_SECRET_ACCESS_KEY:-kayak-secret}
    tmpfs:
      - /data:uid=10001,gid=10001 # the image's user
    # Healthy means that the bucket "events" exists. The check creates it, since
    # a restart empties the tmpfs.
    healthcheck:
      test:
        - CMD-SHELL
        - |
          bucket() {
            curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 --user "$$RUSTFS_ACCESS_KEY:$$RUSTFS_SECRET_KEY" \
              -H "x-amz-content-sha256: UNSIGNED-PAYLOAD" "$$@" http://127.0.0.1:9000/events
          }
          curl -fsS http://127.0.0.1:9000/health && { bucket --head || bucket -X PUT; }
      interval: 2s
      timeout: 5s
      retries: 30

  kafka:
    image: apache/kafka:4.4.0
    profiles: [kafka]
    ports:
      - "127.0.0.1:9092:9092"
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    tmpfs:
      - /var/lib/kafka/data:mode=1777
    # As above, the check creates what the example needs.
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server 127.0.0.1:9092
          --create --if-not-exists --topic orders --partitions 6
      interval: 10s
      timeout: 30s
      retries: 12
