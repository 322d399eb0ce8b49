package platforms

import (
	"bytes"
	"context"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"

	"gatewayd/internal/chat"
)

// Body is the body of a request. A file in it is read as it is sent, and is never in memory whole.
type Body struct {
	contentType string
	sections    []chat.Content
}

// NewBody returns a body that is nothing but content.
func NewBody(contentType string, content chat.Content) Body {
	return Body{contentType: contentType, sections: []chat.Content{content}}
}

// NewForm returns a multipart form of some text fields and one file.
func NewForm(fields map[string]string, fileField, fileName string, content chat.Content) Body {
	var frame bytes.Buffer // writes to a buffer cannot fail
	form := multipart.NewWriter(&frame)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		_ = form.WriteField(name, fields[name])
	}
	_, _ = form.CreateFormFile(fileField, fileName)
	fileStart := frame.Len()
	_ = form.Close()
	before := bytes.NewReader(frame.Bytes()[:fileStart])
	after := bytes.NewReader(frame.Bytes()[fileStart:])
	return Body{contentType: form.FormDataContentType(), sections: []chat.Content{before, content, after}}
}

// NewRequest returns a request with this body and its length. The request can be repeated, through its GetBody.
func (b Body) NewRequest(ctx context.Context, method, url string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil || len(b.sections) == 0 {
		return req, err
	}
	req.Header.Set("Content-Type", b.contentType)
	for _, section := range b.sections {
		req.ContentLength += section.Size()
	}
	req.Body = b.open()
	req.GetBody = func() (io.ReadCloser, error) { return b.open(), nil }
	return req, nil
}

func (b Body) open() io.ReadCloser {
	var readers []io.Reader
	for _, section := range b.sections {
		readers = append(readers, io.NewSectionReader(section, 0, section.Size()))
	}
	return io.NopCloser(io.MultiReader(readers...))
}

// MediaType guesses the media type of content from its first bytes.
func MediaType(content chat.Content) string {
	var start [512]byte
	n, _ := content.ReadAt(start[:], 0) // an error will come again when the content is sent
	return http.DetectContentType(start[:n])
}
