package webfetch

import (
	"context"
	"net/url"

	"gatewayd/internal/memlimit"
)

// SavedPage returns an HTML file as Markdown, as a fetched page would be. It takes no share of memory, so the caller bounds the file's size.
func SavedPage(ctx context.Context, content []byte) (string, error) {
	share := memlimit.Unlimited().Work.NewShare()
	defer share.Release()
	return toText(ctx, share, content, "text/html", &url.URL{})
}
