package enrich

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/documents"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const (
	maxAttachments  = 30       // in one request
	maxInlineBytes  = 32 << 10 // of a text file whose content is shown in the request
	downloadTimeout = 2 * time.Minute
)

// imageTypes are the media types that are shown as an image even when they were sent as a file.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// addAttachments adds those of one sender's attachments that the request does not have yet.
func (b *requestBuilder) addAttachments(ctx context.Context, sender chat.UserID, attachments []chat.Attachment) {
	for i, a := range attachments {
		if len(b.attempted) == maxAttachments {
			b.addParagraph("[%d more attachments were left out: a request may have %d]", len(attachments)-i, maxAttachments)
			return
		}
		file := transcript.Attachment{
			Path:    b.pathFor(a),
			Kind:    string(a.Kind),
			Message: string(a.Message),
			Key:     a.Key,
			Sender:  string(sender),
			Voice:   a.Voice,
		}
		if !slices.Contains(b.attempted, file.Path) {
			b.attempted = append(b.attempted, file.Path)
			b.addAttachment(ctx, a, file)
		}
	}
}

// pathFor returns where an attachment is saved. Personal data in its name is
// masked first, since the model could not open a file whose path it sees masked.
func (e Enricher) pathFor(a chat.Attachment) string {
	if rules := e.Bot.Agent(e.Conversation.Key.Chat).ModerationRules(); rules != nil {
		a.Name = rules.Mask(a.Name)
	}
	return workspace.AttachmentName(a)
}

// addAttachment downloads an attachment and describes it to the model. It also shows an image, a small text file or the start of a document.
func (b *requestBuilder) addAttachment(ctx context.Context, a chat.Attachment, file transcript.Attachment) {
	label := "Attached " + string(a.Kind)
	if a.Name != "" {
		label += fmt.Sprintf(" %q", a.Name)
	}
	head, size, err := b.ensureDownloaded(ctx, file)
	if errors.Is(err, chat.ErrTooLarge) {
		b.addParagraph("[%s: not downloaded, because it is over the limit of %d MB]", label, b.Bot.Config.MaxAttachmentMB)
		return
	}
	if full, ok := errors.AsType[*workspace.FullError](err); ok {
		b.full = full
		b.addParagraph("[%s: not saved, because %v. The sender has been told]", label, full)
		return
	}
	if err != nil {
		b.Log.Warn("cannot download an attachment", zap.Error(err))
		b.addParagraph("[%s: it could not be downloaded]", label)
		return
	}

	b.request.Attachments = append(b.request.Attachments, file)
	var inline string
	switch {
	case a.Kind == chat.Image || slices.Contains(imageTypes, http.DetectContentType(head)):
		b.request.Images = append(b.request.Images, transcript.Image{Path: file.Path, Slices: b.countSlices(file.Path)})
	case a.Kind == chat.File && size > 0:
		inline = b.contentOf(ctx, file.Path, head, size)
	}
	b.addParagraph("[%s, %d bytes, saved in the workspace as %s]%s", label, size, file.Path, inline)
}

// countSlices returns the value of [transcript.Image.Slices] for a saved picture.
func (e Enricher) countSlices(name string) int {
	dir, err := workspace.OpenExisting(e.Bot.Workspace(e.Conversation.Key))
	if err != nil {
		return 0
	}
	defer dir.Close()
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return 0
	}
	defer file.Close()
	return documents.CountSlices(file, info.Size())
}

// Restore downloads those of a turn's attachments that this machine lacks, as it does after taking the turn over.
func (e Enricher) Restore(ctx context.Context, turn transcript.Turn) {
	ctx, cancel := context.WithTimeout(ctx, totalTimeout)
	defer cancel()
	for _, request := range turn.Requests() {
		for _, file := range request.Attachments {
			if _, _, err := e.ensureDownloaded(ctx, file); err != nil {
				e.Log.Warn("cannot restore an attachment", zap.Error(err))
			}
		}
	}
}

// ensureDownloaded downloads an attachment unless the workspace has it, and returns its first maxInlineBytes and its size.
func (e Enricher) ensureDownloaded(ctx context.Context, file transcript.Attachment) (head []byte, size int64, err error) {
	dir, err := e.Bot.Disk.Open(e.Bot.Workspace(e.Conversation.Key))
	if err != nil {
		return nil, 0, err
	}
	defer dir.Close()
	if _, err := dir.Lstat(file.Path); err != nil {
		if err := e.download(ctx, dir, file); err != nil {
			return nil, 0, err
		}
	}
	content, info, err := dir.OpenRegular(file.Path)
	if err != nil {
		return nil, 0, err
	}
	defer content.Close()
	head, err = io.ReadAll(io.LimitReader(content, maxInlineBytes))
	return head, info.Size(), err
}

// download saves an attachment in the workspace. If it fails, it leaves no partial file.
func (e Enricher) download(ctx context.Context, dir workspace.Dir, file transcript.Attachment) error {
	downloader, ok := e.Bot.Downloader()
	if !ok {
		return errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	source := chat.Attachment{Kind: chat.MediaKind(file.Kind), Message: chat.MessageID(file.Message), Key: file.Key}
	return dir.ReplaceFunc(file.Path, func(w io.Writer) error { return downloader.Download(ctx, source, w, e.Bot.MaxAttachmentBytes()) })
}
