package web

import (
	"context"
	"io"

	"gatewayd/internal/chat"
)

// stage copies a person's files into the store, from where any replica can download them.
func (a *Adapter) stage(ctx context.Context, files []chat.SubmittedFile) ([]chat.PostAttachment, error) {
	var attachments []chat.PostAttachment
	for _, file := range files {
		blob, err := a.options.Store.Stage(ctx, file.Content)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, chat.PostAttachment{Name: a.options.Redact(file.Name), Size: int(file.Content.Size()), Blob: blob})
	}
	return attachments, nil
}

// Download implements [chat.Downloader]. An attachment's key is the id of its blob.
func (a *Adapter) Download(ctx context.Context, attachment chat.Attachment, w io.Writer, limit int64) error {
	content, err := a.options.Store.Blob(ctx, attachment.Key)
	if err != nil {
		return err
	}
	if content.Size() > limit {
		return chat.ErrTooLarge
	}
	_, err = io.Copy(w, io.NewSectionReader(content, 0, content.Size()))
	return err
}
