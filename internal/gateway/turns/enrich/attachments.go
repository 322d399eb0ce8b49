package enrich

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	// Folder holds a workspace's attachments, each in a folder of its own.
	Folder = "attachments"

	maxAttachments  = 30       // of one request
	maxInlined      = 32 << 10 // bytes of a text file
	maxNameBytes    = 120
	downloadTimeout = 2 * time.Minute
)

func (p *parcel) addAttachments(ctx context.Context, attachments []chat.Attachment) {
	for i, a := range attachments {
		file := transcript.Attachment{Path: pathOf(a), Kind: string(a.Kind), Message: string(a.Message), Key: a.Key}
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
	workspace, err := tools.OpenWorkspace(tools.Scope{Workspace: in.Bot.Workspace(in.Conversation.Key)})
	if err != nil {
		return nil, 0, err
	}
	defer workspace.Close()
	if _, err := workspace.Lstat(file.Path); err != nil {
		if err := in.download(ctx, workspace, file); err != nil {
			return nil, 0, err
		}
	}
	content, info, err := workspace.OpenRegular(file.Path)
	if err != nil {
		return nil, 0, err
	}
	defer content.Close()
	start, err = io.ReadAll(io.LimitReader(content, maxInlined))
	return start, info.Size(), err
}

// download leaves the whole file under its name, or nothing.
func (in Enricher) download(ctx context.Context, workspace tools.Workspace, file transcript.Attachment) error {
	downloader, ok := in.Bot.Adapter.(chat.Downloader)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := workspace.MkdirAll(path.Dir(file.Path), 0o700); err != nil {
		return err
	}
	name := path.Join(path.Dir(file.Path), ".draft-"+rand.Text())
	draft, err := workspace.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	source := chat.Attachment{Kind: chat.MediaKind(file.Kind), Message: chat.MessageID(file.Message), Key: file.Key}
	err = downloader.Download(ctx, source, draft, int64(in.Bot.Config.MaxAttachmentMB)<<20)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, workspace.Remove(name))
	}
	return workspace.Rename(name, file.Path)
}

// pathOf is the same for the same attachment, and keeps of its name all that is safe on any file system.
func pathOf(a chat.Attachment) string {
	name := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, a.Name)
	if name = strings.Trim(name, ". "); len(name) > maxNameBytes {
		name = strings.ToValidUTF8(name[:maxNameBytes-20]+"…"+name[len(name)-16:], "")
	}
	sum := sha256.Sum256([]byte(string(a.Message) + " " + a.Key))
	return fmt.Sprintf("%s/%x/%s", Folder, sum[:6], cmp.Or(name, string(a.Kind)))
}
