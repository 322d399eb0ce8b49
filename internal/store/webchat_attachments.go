package store

import (
	"context"
	"slices"

	"gatewayd/internal/chat"
)

// Stage copies a file that a person sent into a new blob, and returns the blob's id.
// The blob expires unless [WebChat.Add] stores a post that has it as an attachment.
func (w WebChat) Stage(ctx context.Context, content chat.Content) (blob string, err error) {
	return w.store.StageBlob(ctx, w.store.Write, 0, content)
}

// settleAttachments keeps the blobs of the offered post that the stored one has, and makes the others expire.
// The two posts differ when a client repeats a message, since each attempt stages its files anew.
func (tx *Tx) settleAttachments(offered, stored chat.Post) (err error) {
	for _, a := range offered.Attachments {
		if slices.Contains(stored.Attachments, a) {
			err = tx.keepBlobWithPost(a.Blob, stored.ID)
		} else {
			err = tx.ReleaseBlob(a.Blob)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Blob opens the content of an attachment, which can be read for as long as ctx lasts.
func (w WebChat) Blob(ctx context.Context, id string) (chat.Content, error) {
	return w.store.Read(ctx).Blob(id)
}

// Attachment returns the name and content of a post's attachment. The first has the index zero.
func (w WebChat) Attachment(ctx context.Context, in chat.ChatID, id int64, index int) (chat.Upload, error) {
	post, err := queryOne(w.store.Read(ctx), scanPost, `SELECT `+postColumns+` FROM posts WHERE chat = $1 AND id = $2`, in, id)
	if err != nil {
		return chat.Upload{}, err
	}
	if index >= len(post.Attachments) {
		return chat.Upload{}, ErrNotFound
	}
	a := post.Attachments[index]
	content, err := w.Blob(ctx, a.Blob)
	return chat.Upload{Name: a.Name, Blob: a.Blob, Content: content}, err
}
