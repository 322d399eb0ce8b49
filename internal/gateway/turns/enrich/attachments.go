package enrich

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const (
	maxAttachments  = 30       // of one request
	maxInlined      = 32 << 10 // bytes of a text file
	downloadTimeout = 2 * time.Minute
)

func (p *parcel) addAttachments(ctx context.Context, attachments []chat.Attachment) {
	for i, a := range attachments {
		file := transcript.Attachment{Path: workspace.AttachmentName(a), Kind: string(a.Kind), Message: string(a.Message), Key: a.Key}
		if len(p.files) == maxAttachments {
			p.context = append(p.context, fmt.Sprintf("[%d more attachments were left out: a request may have %d]", len(attachments)-i, maxAttachments))
			return
		}
		if !slices.Contains(p.files, file) {
			p.files = append(p.files, file)
			p.context = append(p.context, p.describe(ctx, a, file))
		}
	}
}

// describe downloads an attachment and tells the model what it is. It shows an image, and inlines a small text.
func (p *parcel) describe(ctx context.Context, a chat.Attachment, file transcript.Attachment) string {
	label := "Attached " + string(a.Kind)
	if a.Name != "" {
		label += fmt.Sprintf(" %q", a.Name)
	}
	start, size, err := p.obtain(ctx, file)
	switch {
	case errors.Is(err, chat.ErrTooLarge):
		return fmt.Sprintf("[%s: not downloaded, because it is over the limit of %d MB]", label, p.Bot.Config.MaxAttachmentMB)
	case err != nil:
		p.Log.Warn("cannot download an attachment", zap.Error(err))
		return fmt.Sprintf("[%s: it could not be downloaded]", label)
	}

	p.request.Attachments = append(p.request.Attachments, file)
	saved := fmt.Sprintf("[%s, %d bytes, saved in the workspace as %s]", label, size, file.Path)
	kind := http.DetectContentType(start)
	if a.Kind == chat.Image || slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		p.request.Images = append(p.request.Images, transcript.Image{Path: file.Path})
		return saved
	}
	if encoding, err := tools.DetectEncoding(start); err == nil && a.Kind == chat.File && 0 < size && size <= maxInlined {
		if text, err := encoding.NewDecoder().Bytes(start); err == nil {
			return saved + "\n" + markdown.CodeBlock("", strings.ToValidUTF8(string(text), "\uFFFD"))
		}
	}
	return saved
}

// Restore downloads again those of a turn's attachments that this machine lacks, as after a takeover.
func (in Enricher) Restore(ctx context.Context, turn transcript.Turn) {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	for _, request := range turn.Requests() {
		for _, file := range request.Attachments {
			if _, _, err := in.obtain(ctx, file); err != nil {
				in.Log.Warn("cannot restore an attachment", zap.Error(err))
			}
		}
	}
}

// obtain downloads a file unless it is there, and returns its start and size.
func (in Enricher) obtain(ctx context.Context, file transcript.Attachment) (start []byte, size int64, err error) {
	dir, err := workspace.Open(in.Bot.Workspace(in.Conversation.Key))
	if err != nil {
		return nil, 0, err
	}
	defer dir.Close()
	if _, err := dir.Lstat(file.Path); err != nil {
		if err := in.download(ctx, dir, file); err != nil {
			return nil, 0, err
		}
	}
	content, info, err := dir.OpenRegular(file.Path)
	if err != nil {
		return nil, 0, err
	}
	defer content.Close()
	start, err = io.ReadAll(io.LimitReader(content, maxInlined))
	return start, info.Size(), err
}

// download leaves the whole file under its name, or nothing.
func (in Enricher) download(ctx context.Context, dir workspace.Dir, file transcript.Attachment) error {
	downloader, ok := in.Bot.Adapter.(chat.Downloader)
	if !ok {
		return errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	source := chat.Attachment{Kind: chat.MediaKind(file.Kind), Message: chat.MessageID(file.Message), Key: file.Key}
	limit := int64(in.Bot.Config.MaxAttachmentMB) << 20
	return dir.ReplaceFunc(file.Path, func(w io.Writer) error { return downloader.Download(ctx, source, w, limit) })
}
