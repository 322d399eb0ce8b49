package tools

import (
	"context"
	"os"

	"gatewayd/internal/documents"
)

// DocumentReader decodes PDF and Office files, as [documents.Reader] does.
type DocumentReader interface {
	Read(ctx context.Context, file *os.File) (documents.Document, error)
	RenderPage(ctx context.Context, file *os.File, page int) ([]byte, error)
}
