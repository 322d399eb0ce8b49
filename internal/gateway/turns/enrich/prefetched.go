package enrich

import (
	"context"
	"io"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

// savePrefetched saves an attachment whose link expires. It takes the copy that the inbox has put in the
// store, or calls download if that copy is not complete. Either way the store's copy is then released.
func (e Enricher) savePrefetched(ctx context.Context, dir workspace.Dir, path string, a chat.Attachment, download func(io.Writer) error) error {
	id := e.Bot.PrefetchedBlob(a)
	fill := download
	if content, err := e.Store.Read(ctx).Blob(id); err == nil {
		fill = func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(content, 0, content.Size()))
			return err
		}
	}
	if err := dir.ReplaceFunc(path, fill); err != nil {
		return err
	}
	if err := e.Store.Write(ctx, func(tx *store.Tx) error { return tx.ReleaseBlob(id) }); err != nil {
		e.Log.Debug("an attachment stays in the store until it expires", zap.Error(err))
	}
	return nil
}
