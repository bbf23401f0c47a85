# Ships the logs of a node's containers to S3. README.md beside this file says
# how to deploy it.

variable "node" {
  description = "Name of the node. The DaemonSet sets it through KAYAK_VAR_node."
  type        = string
}

connection "s3" "logs" {
  bucket            = "container-logs"
  region            = "us-east-1"
  access_key_id     = file("/etc/kayak/keys/access_key_id")
  secret_access_key = file("/etc/kayak/keys/secret_access_key")
}

pipeline "containers" {
  input "file" "pods" {
    # The kubelet writes NAMESPACE_POD_UID/CONTAINER/N.log, and rotates that to
    # N.log.TIME, which it later gzips.
    path    = "/var/log/pods/*/*/*.log*"
    exclude = ["*.tmp", "/var/log/pods/kayak_*/**"]
    format  = "container"
  }

  output "s3" "logs" {
    connection  = connection.s3.logs
    prefix      = "containers/${var.node}"
    compression = "zstd"
    rotate {
      max_bytes     = 134217728
      interval_secs = 300
    }
  }
}
