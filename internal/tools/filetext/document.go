package filetext

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// savedText is the file that holds a line of JSON and then a document's Markdown.
// Raise its number when the decoders improve, so that documents are decoded anew.
const savedText = "text-2.md"

// A document is a PDF or an Office file. It is decoded once, and later reads use the text that was saved then.
type document struct {
	documents.Document // without its Markdown

	file      *os.File
	reader    tools.DocumentReader
	extracted workspace.Extracted
	saved     *os.File // nil unless the text comes from an earlier read
}

// open returns the document's Markdown.
func (d *document) open(ctx context.Context) (io.Reader, error) {
	if markdown, ok := d.openSaved(); ok {
		return markdown, nil
	}
	decoded, err := d.reader.Read(ctx, d.file)
	if err != nil {
		return nil, err
	}
	markdown := decoded.Markdown
	decoded.Markdown = ""
	d.Document = decoded
	// A workspace that is full or read-only can still be read, at the cost of decoding each time.
	_ = d.extracted.Save(savedText, func(w io.Writer) error {
		if err := json.NewEncoder(w).Encode(decoded); err != nil {
			return err
		}
		_, err := io.WriteString(w, markdown)
		return err
	})
	return strings.NewReader(markdown), nil
}

func (d *document) openSaved() (markdown io.Reader, ok bool) {
	const maxHeader = 64 << 10 // enough to list every page as a scan
	saved, err := d.extracted.Open(savedText)
	if err != nil {
		return nil, false
	}
	buffered := bufio.NewReaderSize(saved, maxHeader)
	header, err := buffered.ReadSlice('\n')
	if err != nil || json.Unmarshal(header, &d.Document) != nil {
		saved.Close()
		return nil, false
	}
	d.saved = saved
	return buffered, true
}

// picture returns the name of a workspace file that shows a page. It renders the page unless an earlier read has.
func (d *document) picture(ctx context.Context, page int) (string, error) {
	base := fmt.Sprintf("page-%d.jpg", page)
	if saved, err := d.extracted.Open(base); err == nil {
		return d.extracted.Name(base), saved.Close()
	}
	rendered, err := d.reader.RenderPage(ctx, d.file, page)
	if err != nil {
		return "", err
	}
	err = d.extracted.Save(base, func(w io.Writer) error {
		_, err := io.Copy(w, bytes.NewReader(rendered))
		return err
	})
	return d.extracted.Name(base), err
}
