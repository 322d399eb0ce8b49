package drive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/documents"
	"gatewayd/internal/platforms/feishu/api"
)

// sniffBytes is how much of a text file decides its encoding.
const sniffBytes = 64 << 10

func (c Client) readFile(ctx context.Context, ref Ref) (Content, error) {
	item, err := c.Stat(ctx, ref)
	if err != nil {
		return Content{}, err
	}
	file, err := os.CreateTemp("", "gatewayd-drive-")
	if err != nil {
		return Content{}, err
	}
	// Removing the open file leaves nothing behind after a crash. Windows refuses that, and needs the second try.
	removed := os.Remove(file.Name()) == nil
	defer func() {
		file.Close()
		if !removed {
			os.Remove(file.Name())
		}
	}()

	err = c.Caller.Download(ctx, get(ScopeDownload, "/drive/v1/files/"+url.PathEscape(ref.Token)+"/download", nil), file, documents.MaxFile)
	if errors.Is(err, chat.ErrTooLarge) {
		return Content{}, Unreadable(fmt.Sprintf("the file is larger than %d MB", documents.MaxFile>>20))
	}
	if err != nil {
		return Content{}, err
	}
	text, err := c.decodeFile(ctx, file)
	return Content{Title: item.Title, Markdown: text}, err
}

func (c Client) decodeFile(ctx context.Context, file *os.File) (string, error) {
	if c.Files == nil {
		return c.decodeText(file)
	}
	document, err := c.Files.Read(ctx, file)
	switch {
	case errors.Is(err, documents.ErrNotDocument):
		return c.decodeText(file)
	case documents.IsVerdict(err):
		return "", Unreadable(err.Error())
	case err == nil && document.Pages > 0 && !document.HasText:
		return "", Unreadable("its pages are pictures without text")
	default:
		return document.Markdown, err
	}
}

func (c Client) decodeText(file *os.File) (string, error) {
	const notText = Unreadable("it is not text, nor a PDF, Word, Excel or PowerPoint file")
	start, err := io.ReadAll(io.NewSectionReader(file, 0, sniffBytes))
	if err != nil {
		return "", err
	}
	if c.DetectEncoding == nil {
		return "", notText
	}
	encoding, err := c.DetectEncoding(start)
	if err != nil {
		return "", notText
	}
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(encoding.NewDecoder().Reader(io.NewSectionReader(file, 0, documents.MaxFile)), documents.MaxText))
	if n == documents.MaxText {
		fmt.Fprintf(&text, "\n\n[The rest is left out: only the first %d MB of text are read.]", documents.MaxText>>20)
	}
	return strings.ToValidUTF8(text.String(), "\uFFFD"), err
}

func (c Client) readTranscript(ctx context.Context, token string) (Content, error) {
	const codeNotReady = 2091003
	query := url.Values{"need_speaker": {"true"}, "need_timestamp": {"true"}, "file_format": {"txt"}}
	var text strings.Builder
	err := c.Caller.Download(ctx, get(ScopeTranscript, "/minutes/v1/minutes/"+url.PathEscape(token)+"/transcript", query), &text, documents.MaxText)
	if api.HasCode(err, codeNotReady) {
		return Content{}, fmt.Errorf("the meeting has not been transcribed yet; try again in a few minutes (%w)", err)
	}
	return Content{Markdown: strings.TrimPrefix(text.String(), "\uFEFF")}, err
}
