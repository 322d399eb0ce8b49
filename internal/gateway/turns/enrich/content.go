package enrich

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"gatewayd/internal/documents"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/filetext"
)

const (
	// maxExcerptBytes is how much a request shows of a document.
	maxExcerptBytes = 16 << 10
	// Once a request shows this much of its attachments, later documents are left to read_file.
	maxShownBytes  = 64 << 10
	maxShownImages = 8
)

// contentOf returns a small text file or the start of a document, to follow the line that names the attachment.
// It adds the scanned pages in that start to the request's images. It returns "" for any other file.
func (b *requestBuilder) contentOf(ctx context.Context, name string, head []byte, size int64) string {
	isDocument := documents.MayBeDocument(head)
	r := filetext.Range{Bytes: maxExcerptBytes}
	switch {
	case isDocument && (b.shownBytes >= maxShownBytes || len(b.request.Images) >= maxShownImages):
		return "\n[It is not shown here, since much else is. Read it with read_file.]"
	case !isDocument && size > maxInlineBytes:
		return ""
	case !isDocument:
		r = filetext.Range{Lines: maxInlineBytes, Bytes: 3 * maxInlineBytes} // a byte may become three in UTF-8
	}
	window, err := b.readWindow(ctx, name, r)
	if errors.Is(err, tools.ErrBinary) {
		return ""
	}
	if err != nil {
		if !documents.IsVerdict(err) && ctx.Err() == nil {
			b.Log.Warn("cannot read an attachment", zap.Error(err))
		}
		return fmt.Sprintf("\n[It cannot be read: %v.]", err)
	}
	if window.Text == "" {
		return "\n[It has no text.]"
	}
	b.shownBytes += len(window.Text)
	b.request.Images = append(b.request.Images, window.Images...)
	return "\n" + markdown.CodeBlock("", window.Text) + window.Notices("call read_file on it")
}

func (e Enricher) readWindow(ctx context.Context, name string, r filetext.Range) (filetext.Window, error) {
	dir, err := e.Bot.Disk.Open(e.Bot.Workspace(e.Conversation.Key))
	if err != nil {
		return filetext.Window{}, err
	}
	defer dir.Close()
	text, err := filetext.Open(ctx, dir, name, filetext.Options{Documents: e.Bot.Documents})
	if err != nil {
		return filetext.Window{}, err
	}
	defer text.Close()
	return text.Window(ctx, r)
}
