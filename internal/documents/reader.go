package documents

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"
)

// The decoders that a [Reader] needs. Package readers has them, and only the program's main links it.
const (
	OfficeDecoder  = "office"
	PDFTextDecoder = "pdf-text" // its argument is the cache folder
	PDFPageDecoder = "pdf-page" // its arguments are the cache folder and the page
	// PDFCompiler only fills the cache folder, which is its argument.
	PDFCompiler = "pdf-compile"
)

const (
	// MaxFile is the size of the largest document that is read.
	MaxFile = 200 << 20
	// MaxText bounds the Markdown of a document, in bytes. A last line says so if more was left out.
	MaxText = 16 << 20
	// MaxPageSide bounds the width and the height of a rendered page, in pixels.
	MaxPageSide = maxSide

	readTimeout = 2 * time.Minute
	// A child gets smallMemory first, which is enough for nearly every file, and largeMemory if that runs out.
	smallMemory = 160 << 20
	largeMemory = 768 << 20
	// Compiling the PDF engine takes five seconds of CPU, at low priority, on a machine that may be busy.
	compileTimeout = 10 * time.Minute
	// compileMemory is what compiling takes, most of it in live data that collecting more often does not free.
	compileMemory = 352 << 20
	// MinMemoryForPDF is the lowest limit on the daemon's memory under which the PDF engine can be compiled.
	MinMemoryForPDF = 448 << 20
	// headerRoom allows for the line of JSON before a document's text.
	headerRoom = 1 << 20
	// pdfSignatureWindow is how far into a file PDF's signature may be.
	pdfSignatureWindow = 1024
)

// ErrNotDocument means that a file is no PDF and no Office file. It may be text.
var ErrNotDocument = errors.New("it is not a PDF, Word, Excel or PowerPoint file")

// A Refusal says why a document cannot be read, in words for a person or a model. Trying again would give the same.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Document is the text of a PDF or an Office file.
type Document struct {
	// Markdown starts each page of a PDF with a line such as "[Page 3]", and each sheet and slide with a heading.
	Markdown string `json:"-"`
	// Pages is the number of a PDF's pages, and zero for any other document.
	Pages int `json:"pages,omitempty"`
	// Scans lists the pages, counted from 1, that are a picture with little or no text. [Reader.RenderPage] makes pictures of them.
	Scans []int `json:"scans,omitempty"`
	// HasText is false if the Markdown holds only the marks of pages.
	HasText bool `json:"has_text,omitempty"`
}

// PageMark returns the line that starts a page of a PDF in a document's Markdown.
func PageMark(page int) string { return "[Page " + strconv.Itoa(page) + "]\n" }

// Outcome is what a decoder of documents gives the daemon.
type Outcome struct {
	Document
	Refusal     Refusal `json:"refusal,omitempty"`
	NotDocument bool    `json:"not_document,omitempty"`
}

// Encode returns a line of JSON followed by the content, which is the Markdown or a rendered page.
func (o Outcome) Encode(content []byte) ([]byte, error) {
	header, err := json.Marshal(o)
	return bytes.Join([][]byte{header, content}, []byte("\n")), err
}

// Reader turns documents into Markdown, each in a child of its pool. It is safe for concurrent use.
type Reader struct {
	pool     *Pool
	cacheDir string

	compiling *semaphore.Weighted // a lock on compiled that can be waited for with a context
	compiled  bool
}

// NewReader returns a reader that keeps the compiled PDF engine in cacheDir, which no tool may be able to write to.
// It does nothing until a file is read. The first PDF takes about five seconds longer if the cache is empty.
func NewReader(pool *Pool, cacheDir string) *Reader {
	return &Reader{pool: pool, cacheDir: cacheDir, compiling: semaphore.NewWeighted(1)}
}

// MayBeDocument reports whether a file that starts with these bytes is worth passing to [Reader.Read].
// It needs the first kilobyte. It is true of any zip archive.
func MayBeDocument(start []byte) bool {
	return isPDF(start) || bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xD0\xCF\x11\xE0"))
}

// isPDF allows for the white space or byte order mark that some programs put first, but not for text that mentions the signature.
func isPDF(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, "\x00\t\n\f\r \uFEFF"), []byte("%PDF-"))
}

// Read returns the text of a PDF, docx, xlsx or pptx file, whatever its name. For any other file it gives
// [ErrNotDocument]. Use [IsVerdict] to tell a file that will never be read from a failure that may pass.
func (r *Reader) Read(ctx context.Context, file *os.File) (Document, error) {
	start := make([]byte, pdfSignatureWindow)
	n, _ := file.ReadAt(start, 0) // a file that cannot be read has no signature
	if !MayBeDocument(start[:n]) {
		return Document{}, ErrNotDocument
	}
	j := job{decoder: OfficeDecoder, input: file, maxOutput: MaxText + headerRoom}
	if isPDF(start[:n]) {
		j.decoder = PDFTextDecoder
		j.args = []string{r.cacheDir}
	}
	document, text, err := r.decode(ctx, j)
	document.Markdown = string(text)
	return document, err
}

// RenderPage returns a page of a PDF, counted from 1, as a JPEG that any vision model accepts.
func (r *Reader) RenderPage(ctx context.Context, file *os.File, page int) ([]byte, error) {
	_, picture, err := r.decode(ctx, job{
		decoder: PDFPageDecoder, args: []string{r.cacheDir, strconv.Itoa(page)}, input: file, maxOutput: MaxPictureBytes + headerRoom,
	})
	return picture, err
}

// IsVerdict reports whether an error is about the file itself, so that reading the same file again would give it again.
func IsVerdict(err error) bool {
	return errors.As(err, new(Refusal)) || errors.Is(err, ErrNotDocument) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrTooCostly)
}

func (r *Reader) decode(ctx context.Context, j job) (_ Document, content []byte, err error) {
	info, err := j.input.Stat()
	if err != nil {
		return Document{}, nil, err
	}
	if info.Size() > MaxFile {
		return Document{}, nil, Refusal(fmt.Sprintf("it is larger than %d MB; split it", MaxFile>>20))
	}
	if j.decoder != OfficeDecoder {
		if err := r.compile(ctx, j.input); err != nil {
			return Document{}, nil, err
		}
	}
	output, err := r.runWithEnoughMemory(ctx, j)
	if err != nil {
		return Document{}, nil, err
	}
	header, content, _ := bytes.Cut(output, []byte("\n"))
	var outcome Outcome
	switch err := json.Unmarshal(header, &outcome); {
	case err != nil:
		return Document{}, nil, ErrDamaged
	case outcome.NotDocument:
		return Document{}, nil, ErrNotDocument
	case outcome.Refusal != "":
		return Document{}, nil, outcome.Refusal
	}
	return outcome.Document, content, nil
}

// runWithEnoughMemory runs a job with little memory, and again with more if it ran out of that.
func (r *Reader) runWithEnoughMemory(ctx context.Context, j job) ([]byte, error) {
	most := min(largeMemory, r.pool.budget.LargestJob()-childOverhead)
	j.memory = min(smallMemory, most)
	j.timeout = readTimeout
	output, err := r.pool.runChild(ctx, j)
	if !errors.Is(err, errChildCrashed) || most <= j.memory {
		return output, err
	}
	j.memory = most
	return r.pool.runChild(ctx, j)
}

// compile has one child fill the cache, so that several first PDFs do not each compile the engine.
func (r *Reader) compile(ctx context.Context, input *os.File) error {
	if err := r.compiling.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer r.compiling.Release(1)
	if r.compiled {
		return nil
	}
	budget := r.pool.budget
	if budget.Limit() < MinMemoryForPDF {
		return fmt.Errorf("reading PDF files needs a memory limit of %d MB, and this server's is %d MB; the operator can raise it",
			MinMemoryForPDF>>20, budget.Limit()>>20)
	}
	// Under a low limit, compiling takes more than any job may. The rest is borrowed from the turns' pool,
	// without waiting, since the caller may be a turn itself.
	own := min(compileMemory, budget.LargestJob())
	borrowed := budget.Turns.NewShare()
	defer borrowed.Release()
	if !borrowed.TryResize(compileMemory - own) {
		return errors.New("the server is too busy to prepare its PDF engine; try again in a minute")
	}
	_, err := r.pool.runChild(ctx, job{
		decoder: PDFCompiler, args: []string{r.cacheDir}, input: input,
		memory: own - childOverhead, timeout: compileTimeout, maxOutput: headerRoom,
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil { // the error is not wrapped, since it is no verdict on the file
		return fmt.Errorf("the PDF engine cannot be prepared: %s", err.Error())
	}
	r.compiled = true
	return nil
}
