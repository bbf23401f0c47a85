# A throwaway S3 store for examples/s3. It keeps its objects in memory.
#
#   docker compose up --wait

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
