package telegram

import (
	"fmt"
	"net/http"
	"strings"
)

const (
	maxUploadBytes   = 50 << 20
	maxPhotoBytes    = 10 << 20
	maxDownloadBytes = 20 << 20
)

// File is a document or a photo. Unlike Telegram, the emulator does not recompress photos.
type File struct {
	Name string
	Data []byte
}

func errTooLarge() *apiError {
	return &apiError{Code: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large"}
}

func (s *Server) attach(m *message, kind string, f *File) {
	m.Type = kind
	m.File = f
	m.fileID = fmt.Sprint("file_", s.nextID())
	s.files[m.fileID] = f
}

func sendPhoto(b *Bot, chat *Chat, c *call) (any, *apiError) {
	if f := c.uploads["photo"]; f != nil && len(f.Data) > 0 {
		if len(f.Data) > maxPhotoBytes {
			return nil, badRequest("file is too big for a photo")
		}
		if !strings.HasPrefix(http.DetectContentType(f.Data), "image/") {
			return nil, badRequest("IMAGE_PROCESS_FAILED")
		}
	}
	return b.postFile(chat, c, "photo")
}

func sendDocument(b *Bot, chat *Chat, c *call) (any, *apiError) {
	return b.postFile(chat, c, "document")
}

func (b *Bot) postFile(chat *Chat, c *call, kind string) (any, *apiError) {
	f := c.uploads[kind]
	switch {
	case f == nil:
		return nil, badRequest("there is no " + kind + " in the request")
	case len(f.Data) == 0:
		return nil, badRequest("file must be non-empty")
	case len(f.Data) > maxUploadBytes:
		return nil, errTooLarge()
	case utf16Len(c.params["caption"]) > maxCaptionUnits:
		return nil, badRequest("message caption is too long")
	}
	m := &message{}
	if apiErr := m.fill(c, c.params["caption"], "caption_entities"); apiErr != nil {
		return nil, apiErr
	}
	b.server.attach(m, kind, f)
	return b.post(chat, c, m)
}

func (s *Server) getFile(c *call) (any, *apiError) {
	id := c.params["file_id"]
	switch f := s.files[id]; {
	case f == nil:
		return nil, badRequest("invalid file_id")
	case len(f.Data) > maxDownloadBytes:
		return nil, badRequest("file is too big")
	default:
		return object{"file_id": id, "file_unique_id": id, "file_size": len(f.Data), "file_path": "documents/" + id}, nil
	}
}

func (s *Server) download(c *call) (any, *apiError) {
	if f := s.files[c.PathValue("file")]; f != nil && len(f.Data) <= maxDownloadBytes {
		return f, nil
	}
	return nil, &apiError{Code: http.StatusNotFound, Description: "Not Found"}
}
