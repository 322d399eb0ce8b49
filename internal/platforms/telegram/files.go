package telegram

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	maxUploadBytes = 50 << 20
	maxPhotoBytes  = 10 << 20
)

func isPicture(mediaType string) bool {
	return mediaType == "image/png" || mediaType == "image/jpeg" || mediaType == "image/webp"
}

func checkUpload(f *chat.Upload) error {
	if f != nil && (f.Content.Size() == 0 || f.Content.Size() > maxUploadBytes) {
		return fmt.Errorf("the file has %d bytes; Telegram takes from 1 byte to %d MB", f.Content.Size(), maxUploadBytes>>20)
	}
	return nil
}

// upload sends a picture as a photo, unless asFile is set, and anything else as a document.
// It returns the new message's number.
func (c *client) upload(ctx context.Context, at location, f *chat.Upload, asFile bool, caption string) (int, error) {
	m, field := sendDocument, "document"
	if !asFile && f.Content.Size() <= maxPhotoBytes && isPicture(platforms.MediaType(f.Content)) {
		m, field = sendPhoto, "photo"
	}
	fields := map[string]string{"chat_id": formatID[string](at.chat), "caption": caption}
	if at.thread != 0 {
		fields["message_thread_id"] = strconv.Itoa(at.thread)
	}
	if reply := at.replyParameters(); reply != nil {
		fields["reply_parameters"] = string(platforms.MustJSON(reply))
	}
	form := platforms.NewForm(fields, field, cmp.Or(strings.Join(strings.Fields(f.Name), " "), "file"), f.Content)
	var sent models.MessageID
	err := c.call(ctx, request{method: m, body: form, read: resultInto(&sent)})
	return sent.ID, err
}

// Download copies an attachment to w. Besides limit, Telegram's own limit of 20 MB applies.
func (a *Adapter) Download(ctx context.Context, attachment chat.Attachment, w io.Writer, limit int64) error {
	var file models.File
	err := a.client.call(ctx, jsonRequest(getFile, bot.GetFileParams{FileID: attachment.Key}, &file))
	switch {
	case err != nil && asCallError(err).textContains("file is too big"), file.FileSize > limit:
		return chat.ErrTooLarge
	case err != nil:
		return err
	}
	return a.client.call(ctx, request{method: download, filePath: file.FilePath, read: func(status int, body io.Reader) error {
		if status != http.StatusOK {
			return &callError{status: status, text: http.StatusText(status)}
		}
		return platforms.CopyAtMost(w, body, limit)
	}})
}
