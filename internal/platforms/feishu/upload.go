package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	maxImageBytes = 10 << 20
	maxFileBytes  = 30 << 20
)

var errNoKey = errors.New("the answer names no upload")

// resource is the content of a message that holds a file, whether sent or received.
type resource struct {
	ImageKey string `json:"image_key,omitempty"`
	FileKey  string `json:"file_key,omitempty"`
	FileName string `json:"file_name,omitempty"`
}

// sendFile uploads a file and sends it. Nobody sees an upload by itself, so each attempt can safely upload again.
func (a *Adapter) sendFile(ctx context.Context, p chat.Part, format partFormat) (chat.MessageID, *chat.SendError) {
	if size := p.File.Content.Size(); size == 0 || size > maxFileBytes {
		err := fmt.Errorf("a file must have 1 to %d bytes, and this has %d", maxFileBytes, size)
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	picture := !format.Plain && isPicture(p.File.Content)
	messageType := larkim.MsgTypeFile
	upload := a.client.uploadFile
	if picture {
		messageType = larkim.MsgTypeImage
		upload = a.client.uploadImage
	}
	if failure := a.awaitRateLimit(ctx, api.OpUpload, p.To); failure != nil {
		return "", failure
	}
	uploaded, err := upload(ctx, p.File)
	if err != nil {
		class, failure := a.classifyFailure(ctx, api.OpUpload, err)
		failure.Replacements = insteadOfFile(p, picture, class.Remedy)
		return "", failure
	}
	fallback := func(remedy api.Remedy) []chat.Part { return insteadOfFile(p, picture, remedy) }
	return a.postMessage(chat.WithoutDeferral(ctx), p, messageType, encode(uploaded), fallback)
}

// insteadOfFile returns a refused picture as an ordinary file. A refused file has no fallback.
func insteadOfFile(p chat.Part, picture bool, remedy api.Remedy) []chat.Part {
	if picture && remedy == api.SendPlain {
		p.Key = partKey(p.Key+"/file", 0)
		p.Platform = partFormat{Plain: true}.stored()
		return []chat.Part{p}
	}
	return nil
}

func isPicture(content chat.Content) bool {
	formats := []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}
	return content.Size() <= maxImageBytes && slices.Contains(formats, platforms.MediaType(content))
}

// fileName removes from a name only the characters that could break out of a header or a folder.
func fileName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`"/\`, r) {
			return -1
		}
		return r
	}, name)
	return cmp.Or(strings.TrimSpace(safe), "file")
}

func (c *client) uploadImage(ctx context.Context, file *chat.Upload) (resource, error) {
	form := platforms.NewForm(map[string]string{"image_type": "message"}, "image", "image", file.Content)
	return c.upload(ctx, "/open-apis/im/v1/images", form)
}

func (c *client) uploadFile(ctx context.Context, file *chat.Upload) (resource, error) {
	name := fileName(file.Name)
	form := platforms.NewForm(map[string]string{"file_type": "stream", "file_name": name}, "file", name, file.Content)
	return c.upload(ctx, "/open-apis/im/v1/files", form)
}

func (c *client) upload(ctx context.Context, path string, form platforms.Body) (resource, error) {
	var answer struct {
		Data resource `json:"data"`
	}
	if err := c.Upload(ctx, path, form, &answer); err != nil {
		return resource{}, err
	}
	if answer.Data.ImageKey == "" && answer.Data.FileKey == "" {
		return resource{}, errNoKey
	}
	return answer.Data, nil
}
