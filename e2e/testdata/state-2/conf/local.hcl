connection "file" "local" { root = "data" }
