package webfetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/filetext"
)

// signatureBytes is how much of a body shows whether it may be a document.
const signatureBytes = 1024

// saveDocument streams what may be a PDF or an Office file into the workspace, and returns its name there.
// It takes no share of memory, because a holder of one may not wait for the decoder's.
func (f fetcher) saveDocument(ctx context.Context, scope tools.Scope, body io.Reader, head []byte) (string, error) {
	dir, err := scope.OpenWorkspace(ctx)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	extension := "bin"
	if bytes.Contains(head, []byte("%PDF-")) {
		extension = "pdf"
	}
	name, err := dir.SaveDownload(http.MaxBytesReader(nil, io.NopCloser(body), int64(f.config.MaxDocumentMB)<<20), extension)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", fmt.Errorf("it is larger than %d MB (web_fetch.max_document_mb)", f.config.MaxDocumentMB)
	}
	return name, err
}

// documentResult returns the start of a saved download, or says why it cannot be read.
func documentResult(ctx context.Context, scope tools.Scope, address, name string) tools.Result {
	result, err := readDocument(ctx, scope, name)
	if err != nil {
		result = tools.Failure("Cannot read %.200q: %v.", address, err)
	}
	result.Provenance.Files = []string{name}
	return result
}

func readDocument(ctx context.Context, scope tools.Scope, name string) (tools.Result, error) {
	dir, err := scope.Disk.Open(scope.Workspace) // the file becomes the conversation's own only with this result
	if err != nil {
		return tools.Result{}, err
	}
	defer dir.Close()
	text, err := filetext.Open(ctx, dir, name, filetext.Options{Documents: scope.Documents})
	if err != nil {
		return tools.Result{}, err
	}
	defer text.Close()
	window, err := text.Window(ctx, filetext.Range{})
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{
		Text:   fmt.Sprintf("[A document, saved in the workspace as %s]\n%s%s", name, window.Text, window.Notices("call read_file on it")),
		Images: window.Images,
	}, nil
}
