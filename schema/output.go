package schema

import (
	"path"
	"strings"

	"kayak/internal/column"
	"kayak/internal/rowexpr"
	"kayak/internal/rowexpr/program"
)

// Output is a *FileOutput, an *S3Output, a *RollingFileOutput or a
// *SingleFileOutput.
type Output interface {
	Header() *Block
	// Target returns the connection that the output writes to, and its path
	// or prefix there.
	Target() (Connection, string)
	Encodes() Encoding
}

// FileOutput writes parts to a directory.
type FileOutput struct {
	Block
	Encoding
	Parts
	Connection *FileConnection `hcl:"connection,required" help:"The file connection to write to."`
	Path       string          `hcl:"path,required" help:"Directory of the parts, relative to the connection's root."`
}

// S3Output writes parts to a bucket.
type S3Output struct {
	Block
	Encoding
	Parts
	Storage
	Connection *S3Connection `hcl:"connection,required" help:"The s3 connection to write to."`
	Prefix     string        `hcl:"prefix" default:"\"\"" help:"Folder of the parts in the bucket. Empty is the top."`
}

// RollingFileOutput appends to one file and rolls it to backups.
type RollingFileOutput struct {
	Block
	Connection     *FileConnection `hcl:"connection,required" help:"The file connection to write to."`
	Path           string          `hcl:"path,required" help:"The file, relative to the connection's root."`
	Format         string          `hcl:"format" default:"\"ndjson\"" oneof:"ndjson text" help:"Format of the file."`
	FirstLine      string          `hcl:"first_line" help:"A line that heads each newly created file."`
	MaxBackupFiles int             `hcl:"max_backup_files" default:"0" help:"How many backups to keep. 0 keeps all."`
	Rotate         *Rotate         `hcl:"rotate" help:"When the file rolls to a backup."`
}

// SingleFileOutput writes all of its input to one file or object.
type SingleFileOutput struct {
	Block
	Encoding
	Storage
	Connection   Store  `hcl:"connection,required" help:"The file or s3 connection to write to."`
	Path         string `hcl:"path,required" help:"The file or key, relative to the connection."`
	AllowEmpty   bool   `hcl:"allow_empty" default:"false" help:"Replace the old file even with zero rows."`
	AllowRejects bool   `hcl:"allow_rejects" default:"false" help:"Replace the old file even if rows were rejected."`
}

// Encoding says how rows become the bytes of a part. It converts to
// state.Encoding, which freezes it in a checkpoint.
type Encoding struct {
	Format         string          `hcl:"format" default:"\"ndjson\"" oneof:"ndjson json_array csv parquet text" help:"Format of the output."`
	Compression    string          `hcl:"compression" oneof:"none gzip zstd snappy" help:"Left out, it is snappy for parquet and none for the rest. Only parquet takes snappy."`
	Columns        []column.Column `hcl:"columns" formats:"csv parquet" help:"The columns to write, in order, with their types. Left out, they are inferred."`
	Delimiter      string          `hcl:"delimiter" default:"\",\"" formats:"csv" help:"The character between cells."`
	HasHeader      bool            `hcl:"header" default:"true" formats:"csv" help:"Whether a row of column names heads each file."`
	EscapeFormulas bool            `hcl:"escape_formulas" default:"true" formats:"csv" help:"Put a quote mark before text that a spreadsheet would run as a formula."`
}

// Storage says how a bucket keeps an output's objects. It converts to state.Storage.
type Storage struct {
	Class      string `hcl:"storage_class" help:"Storage class in the bucket, such as STANDARD_IA. Left out, it is the bucket's."`
	Encryption string `hcl:"server_side_encryption" oneof:"AES256 aws:kms aws:kms:dsse" help:"Encryption in the bucket. Left out, it is the bucket's."`
	KMSKeyID   string `hcl:"kms_key_id" help:"Id, alias or ARN of the key for aws:kms."`
}

// StorageOf returns that of o, which is zero for an output to a directory.
func StorageOf(o Output) Storage {
	switch o := o.(type) {
	case *S3Output:
		return o.Storage
	case *SingleFileOutput:
		return o.Storage
	}
	return Storage{}
}

// Parts holds what file and s3 outputs have in common.
type Parts struct {
	PartitionBy     rowexpr.Expr `hcl:"partition_by" help:"An object that gives each row a folder NAME=VALUE for each of its names, in the order written."`
	MaxOpenParts    int          `hcl:"max_open_parts" default:"100" zero:"refused" help:"With partition_by, how many parts may be open. Past that, the least recently used one closes."`
	UniqueNames     bool         `hcl:"unique_names" default:"false" help:"Put a random id in every part's name."`
	MaxBacklogBytes int64        `hcl:"max_backlog_bytes" default:"10737418240" zero:"refused" help:"Bytes of closed, unpublished parts at which the pipeline's inputs wait."`
	Rotate          *Rotate      `hcl:"rotate" help:"When a part closes. Required for s3."`

	names        []string // of the levels of folders
	partitioning program.Partitioning
}

// Rotate holds the triggers that close a part. Zero turns one off.
type Rotate struct {
	MaxRows      int64   `hcl:"max_rows" default:"0" help:"Close a part at this many rows."`
	MaxBytes     int64   `hcl:"max_bytes" default:"0" help:"Close a part once its rows reach this many bytes, counted before encoding."`
	IntervalSecs float64 `hcl:"interval_secs" default:"0" help:"Close a part this long after it opened."`
}

// Target implements Output.
func (o *FileOutput) Target() (Connection, string) { return o.Connection, o.Path }

// Target implements Output.
func (o *S3Output) Target() (Connection, string) { return o.Connection, o.Prefix }

// Target implements Output.
func (o *RollingFileOutput) Target() (Connection, string) { return o.Connection, o.Path }

// Target implements Output.
func (o *SingleFileOutput) Target() (Connection, string) { return o.Connection, o.Path }

// Encodes implements Output.
func (e *Encoding) Encodes() Encoding { return *e }

// Encodes implements Output.
func (o *RollingFileOutput) Encodes() Encoding {
	return Encoding{Format: o.Format, Compression: "none"}
}

// Location returns the directory that o writes in, under its connection, and
// the name of its file if that is fixed.
func Location(o Output) (dir, name string) {
	_, dir = o.Target()
	if PartsOf(o) == nil {
		dir, name = path.Split(dir)
	}
	return strings.TrimPrefix(path.Clean("/"+dir), "/"), name
}
