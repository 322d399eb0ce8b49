package turns

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// maxUploadBytes is the largest file that any platform takes. A file may have grown since the tool checked its size.
	maxUploadBytes = 50 << 20
	// stagingTimeout bounds the copying of one file into the store.
	stagingTimeout = 5 * time.Minute
)

// A notSentError says why a file cannot be sent. Any other error of staging is the store's, and the turn is tried again.
type notSentError struct{ error }

// stageUploads copies the files that tool results ask to send into the store. A result whose file
// cannot be sent is changed into a failure, so that the model does not claim to have sent it.
func (t *turn) stageUploads(ctx context.Context, entries []transcript.Entry) (uploads []chat.Upload, err error) {
	for _, e := range entries {
		if e.Result == nil {
			continue
		}
		for i, name := range e.Result.Sent {
			blob, err := t.stageUpload(ctx, name)
			if _, notSent := errors.AsType[notSentError](err); notSent {
				e.Result.Text = fmt.Sprintf("%s was not sent: %v.", name, err)
				e.Result.Failed = true
				e.Result.Sent = e.Result.Sent[:i]
				break
			}
			if err != nil {
				return nil, err
			}
			uploads = append(uploads, chat.Upload{Name: path.Base(name), Blob: blob})
		}
	}
	return uploads, nil
}

func (t *turn) stageUpload(ctx context.Context, name string) (blob string, err error) {
	dir, err := t.scope().OpenWorkspace(context.WithoutCancel(ctx))
	if err != nil {
		return "", notSentError{err}
	}
	defer dir.Close()
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return "", notSentError{err}
	}
	defer file.Close()
	if info.Size() > maxUploadBytes {
		return "", notSentError{chat.ErrTooLarge}
	}
	if err := t.bot.Disk.CheckReserve(info.Size()); err != nil {
		return "", notSentError{err}
	}
	// Like the tool's result, the file is stored even if ctx ends. A /stop or the loss of the lease fails its next write.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stagingTimeout)
	defer cancel()
	blob, err = t.store.StageBlob(ctx, t.writePiece, t.conversation.ID, contentToSend(name, file, info.Size()))
	if errors.Is(err, store.ErrUnreadable) || errors.Is(err, errStopped) {
		return "", notSentError{err}
	}
	return blob, err
}

// writePiece writes one piece of a file. It checks the reserve each time, because other files are being copied too.
func (t *turn) writePiece(_ context.Context, fn func(*store.Tx) error) error {
	if err := t.bot.Disk.CheckReserve(0); err != nil {
		return notSentError{err}
	}
	return t.commit(func(tx *store.Tx) error {
		if err := t.failIfStopped(tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

func (t *turn) packUploads(to chat.Address, uploads []chat.Upload) (replies []store.OutboxReply) {
	for _, upload := range uploads {
		reply := t.bot.Outbox.Pack(t.conversation.ID, chat.Reply{To: to, Language: t.Language(), File: &upload})
		reply.Turn = t.conversation.Turn
		t.markDroppable(reply, false)
		replies = append(replies, reply)
	}
	return replies
}
