FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /kayak ./cmd/kayak && mkdir -m 700 /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /kayak /usr/local/bin/kayak
COPY --from=build --chown=65532:65532 /state /var/lib/kayak
USER 65532:65532
# The state directory is .kayak in here. Exactly-once needs it to outlive the container.
WORKDIR /var/lib/kayak
VOLUME /var/lib/kayak
ENTRYPOINT ["/usr/local/bin/kayak"]
CMD ["apply", "/etc/kayak"]
