package readers

import (
	"context"
	"errors"
	"io"
	"runtime/debug"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"gatewayd/internal/documents"
)

// engineOverhead is what the engine's code and the text that it has read take, beside the engine's own memory.
const engineOverhead = 48 << 20

// A pdf is a document that is open in pdfium.
type pdf struct {
	engine pdfium.Pdfium
	handle references.FPDF_DOCUMENT
	pages  int
}

// engineMemory is all the memory of the WebAssembly engine. It is allocated once, since growing
// it would copy it, and pages that are not touched cost nothing.
type engineMemory struct {
	buffer    []byte
	exhausted bool
}

func (m *engineMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *engineMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.buffer)) {
		m.exhausted = true
		return nil
	}
	return m.buffer[:size]
}

func (m *engineMemory) Free() {}

// startEngine compiles pdfium, or loads it from the cache. The engine sees no file.
func startEngine(ctx context.Context, cacheDir string) (pdfium.Pool, error) {
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	runtime := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCompilationCache(cache)
	return webassembly.Init(webassembly.Config{
		Context:       ctx,
		MaxTotal:      1,
		RuntimeConfig: runtime,
		FSConfig:      wazero.NewFSConfig(), // without one, the library mounts the whole file system
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

// pdfDecoder returns a decoder that opens a PDF and passes it to use. Nothing is closed, since the process ends after it.
func pdfDecoder(limit int64, cacheDir string, use func(pdf) ([]byte, error)) (documents.Decoder, error) {
	debug.SetMemoryLimit(2 * limit) // the collector counts all of the engine's memory, touched or not
	memory := &engineMemory{buffer: make([]byte, max(0, limit-engineOverhead))}
	ctx := experimental.WithMemoryAllocator(context.Background(), memory)
	pool, err := startEngine(ctx, cacheDir)
	if err != nil {
		return nil, err
	}
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, err
	}
	return func(input *io.SectionReader) ([]byte, error) {
		output, err := openPDF(engine, input, use)
		if memory.exhausted { // pdfium may have gone on without what it could not allocate
			return nil, documents.ErrOutOfMemory
		}
		return output, err
	}, nil
}

func openPDF(engine pdfium.Pdfium, input *io.SectionReader, use func(pdf) ([]byte, error)) ([]byte, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{FileReader: input, FileReaderSize: input.Size()})
	switch {
	case errors.Is(err, pdferrors.ErrPassword):
		return refuse("it is protected by a password; save a copy without one")
	case errors.Is(err, pdferrors.ErrSecurity):
		return refuse("it is locked by a certificate or a rights server, not just a password; save a copy without that protection")
	case err != nil:
		return nil, err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	return use(pdf{engine: engine, handle: opened.Document, pages: count.PageCount})
}

// page names a page, counted from 1.
func (p pdf) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: p.handle, Index: number - 1}}
}
