package turns

import (
	"crypto/rand"
	"fmt"
	"io"
	"path"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// maxUploadBytes is the largest file that any platform takes. A file may have grown since the tool checked its size.
const maxUploadBytes = 50 << 20

// readUploads reads the files that tool results ask to send. A result whose file
// cannot be read is changed into a failure, so that the model does not claim to have sent it.
func (t *turn) readUploads(entries []transcript.Entry) (uploads []chat.Upload) {
	for _, e := range entries {
		if e.Result == nil {
			continue
		}
		for i, name := range e.Result.Sent {
			data, err := t.readUpload(name)
			if err != nil {
				e.Result.Text = fmt.Sprintf("%s was not sent: %v.", name, err)
				e.Result.Failed = true
				e.Result.Sent = e.Result.Sent[:i]
				break
			}
			uploads = append(uploads, chat.Upload{Name: path.Base(name), Blob: rand.Text(), Data: data})
		}
	}
	return uploads
}

func (t *turn) readUpload(name string) ([]byte, error) {
	dir, err := workspace.Open(t.scope().Workspace)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, _, err := dir.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxUploadBytes+1))
	if len(data) > maxUploadBytes {
		return nil, chat.ErrTooLarge
	}
	return data, err
}

func (t *turn) enqueueUploads(tx *store.Tx, uploads []chat.Upload) error {
	id := t.conversation.ID
	for _, upload := range uploads {
		reply := chat.Reply{To: t.Request().ReplyAddress(), Language: t.Language(), File: &upload}
		if err := tx.PutBlob(id, upload.Blob, upload.Data); err != nil {
			return err
		}
		if err := t.bot.Outbox.Post(tx, id, reply); err != nil {
			return err
		}
	}
	return nil
}
