package wecom

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"io"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	minFileBytes  = 5
	maxFileBytes  = 20 << 20
	maxImageBytes = 10 << 20
	// chunkBytes is half of what WeCom allows, so that a chunk holds up the socket's other frames only briefly.
	// The largest file then takes 80 of the 100 chunks that an upload may have.
	chunkBytes = 256 << 10
)

// An uploadError is a failure before the message that shows a file. The chat has then seen nothing.
type uploadError struct{ error }

func (e uploadError) Unwrap() error { return e.error }

type uploadStart struct {
	Type   string `json:"type"`
	Name   string `json:"filename"`
	Size   int64  `json:"total_size"`
	Chunks int64  `json:"total_chunks"`
	MD5    string `json:"md5"`
}

type uploadRef struct {
	ID string `json:"upload_id"`
}

type uploadChunk struct {
	uploadRef
	Index int64  `json:"chunk_index"` // from 0
	Data  []byte `json:"base64_data"`
}

func checkUpload(file *chat.Upload) error {
	if file == nil {
		return nil
	}
	if size := file.Content.Size(); size < minFileBytes || size > maxFileBytes {
		return fmt.Errorf("the file has %d bytes, and WeCom takes from %d bytes to %d MB", size, minFileBytes, maxFileBytes>>20)
	}
	return nil
}

// mediaType returns "image" for a part's file if WeCom can show it as a picture, and otherwise "file".
func mediaType(p decodedPart) string {
	if p.AsFile || p.File.Content.Size() > maxImageBytes {
		return "file"
	}
	switch platforms.MediaType(p.File.Content) {
	case "image/png", "image/jpeg", "image/gif":
		return "image"
	}
	return "file"
}

// upload sends a part's file in chunks, and returns the message that shows it.
func (s *session) upload(ctx context.Context, p decodedPart) (messageBody, error) {
	content := p.File.Content
	size := content.Size()
	hash := md5.New()
	if _, err := io.Copy(hash, io.NewSectionReader(content, 0, size)); err != nil {
		return messageBody{}, fmt.Errorf("read the file: %w", err)
	}
	start := uploadStart{
		Type: mediaType(p), Name: p.File.Name, Size: size, Chunks: (size + chunkBytes - 1) / chunkBytes, MD5: hex.EncodeToString(hash.Sum(nil)),
	}
	var upload uploadRef
	if err := s.call(ctx, request{cmd: cmdUploadInit, body: start, result: &upload}); err != nil {
		return messageBody{}, err
	}
	buffer := make([]byte, min(size, chunkBytes))
	for index := range start.Chunks {
		offset := index * chunkBytes
		data := buffer[:min(chunkBytes, size-offset)]
		if n, err := content.ReadAt(data, offset); n < len(data) {
			return messageBody{}, fmt.Errorf("read the file: %w", err)
		}
		if err := s.call(ctx, request{cmd: cmdUploadChunk, body: uploadChunk{upload, index, data}}); err != nil {
			return messageBody{}, err
		}
	}
	var media mediaRef
	if err := s.call(ctx, request{cmd: cmdUploadFinish, body: upload, result: &media}); err != nil {
		return messageBody{}, err
	}
	if start.Type == "image" {
		return messageBody{Type: "image", Image: &media}, nil
	}
	return messageBody{Type: "file", File: &media}, nil
}
