package schema

import (
	"kayak/internal/column"
	"kayak/internal/secret"
)

// Input is a *FileInput, a *StdinInput, an *HTTPInput or a *KafkaInput.
type Input interface {
	Header() *Block
	isInput()
}

// Values of read_strategy.
const (
	ReadCommitted = "committed"
	ReadEarliest  = "earliest"
	ReadLatest    = "latest"
)

// FileInput follows the files that a glob matches.
type FileInput struct {
	Block
	Decoding
	Path         string   `hcl:"path,required" help:"A file, or a glob in which ** spans directories."`
	Exclude      []string `hcl:"exclude" help:"Globs of files to leave out. One without a slash is matched against the file's name."`
	ReadStrategy string   `hcl:"read_strategy" default:"\"committed\"" oneof:"committed earliest latest" help:"Where reading starts: at the checkpoint, over again at each start of kayak, or past what the files hold at first sight."`
}

// StdinInput reads standard input to its end.
type StdinInput struct {
	Block
	Decoding
}

// Decoding says how a stream of bytes becomes rows.
type Decoding struct {
	Format    string          `hcl:"format" default:"\"ndjson\"" oneof:"ndjson text csv json parquet container" help:"Format of the input."`
	Charset   string          `hcl:"encoding" default:"\"utf-8\"" formats:"ndjson text csv json container" help:"Character encoding of text that has no byte-order mark, such as windows-1252."`
	Delimiter string          `hcl:"delimiter" default:"\",\"" formats:"csv" help:"The character between cells."`
	SkipRows  int             `hcl:"skip_rows" default:"0" formats:"csv" help:"Lines to skip above the header."`
	HasHeader bool            `hcl:"header" default:"true" formats:"csv" help:"Whether the first row names the columns."`
	Columns   []column.Column `hcl:"columns" formats:"csv" help:"Types of the columns that are not strings; with header = false, all columns in order."`
	Multiline *Multiline      `hcl:"multiline" formats:"text container" help:"Join the lines of one event."`
}

// IsWholeFile reports whether rows can be read only once all of the file is there.
func (c Decoding) IsWholeFile() bool { return c.Format == "parquet" }

// Multiline joins lines, such as those of a stack trace, into one row.
type Multiline struct {
	Start       string  `hcl:"start,required" help:"Regular expression that matches the first line of an event."`
	TimeoutSecs float64 `hcl:"timeout_secs" default:"2" zero:"refused" help:"How long the last event waits for more lines."`
}

// HTTPInput takes rows from POST requests.
type HTTPInput struct {
	Block
	Listen                string       `hcl:"listen,required" sensitive:"allowed" help:"Address to listen on, as host:port. Pipelines may share one."`
	Path                  string       `hcl:"path" default:"\"/\"" help:"URL path that takes the requests."`
	Token                 secret.Value `hcl:"token" help:"Bearer token that a request must carry."`
	HMACSecret            secret.Value `hcl:"hmac_secret" help:"Key of the HMAC-SHA256 signature of the body that a request must carry."`
	SignatureHeader       string       `hcl:"signature_header" default:"\"X-Hub-Signature-256\"" help:"Header that holds the signature."`
	AllowAnonymous        bool         `hcl:"allow_anonymous" default:"false" help:"Listen beyond loopback with no authentication."`
	TLSCert               secret.Value `hcl:"tls_cert" help:"Certificate chain in PEM, usually file(\"...\")."`
	TLSKey                secret.Value `hcl:"tls_key" help:"Private key of the certificate in PEM."`
	MaxRequestBytes       int64        `hcl:"max_request_bytes" default:"33554432" zero:"refused" help:"Largest body, before and after it is inflated."`
	IdempotencyHeader     string       `hcl:"idempotency_header" default:"\"Idempotency-Key\"" help:"Header by which a retry is recognised."`
	IdempotencyWindowSecs float64      `hcl:"idempotency_window_secs" default:"86400" zero:"refused" help:"How long a key is remembered."`
}

func (*FileInput) isInput()  {}
func (*StdinInput) isInput() {}
func (*HTTPInput) isInput()  {}
