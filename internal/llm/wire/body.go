package wire

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"sync"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
)

// maxBuffered is the size up to which a body is encoded ahead. A larger one is encoded as it is sent.
const maxBuffered = 32 << 10

// usualSize is room for the body of a short conversation.
const usualSize = 4 << 10

// Base64 is a member of a payload that is sent as a JSON string: Prefix, and then the
// picture in base64. The picture goes from its file to the socket, and is never whole in memory.
type Base64 struct {
	Prefix  string // it must need no escaping
	Picture picture.Picture
}

// DataURL returns a picture as a data: URL.
func DataURL(p picture.Picture) Base64 {
	return Base64{Prefix: "data:" + p.MediaType + ";base64,", Picture: p}
}

// A requestBody is the JSON of one request.
type requestBody struct {
	payload any
	extra   extraBody
	cache   *llm.TextCache

	mu      sync.Mutex
	pipes   []*io.PipeReader
	closed  bool
	writers sync.WaitGroup
}

// attach makes b the body of a request. It measures the body first, because some servers and proxies refuse one of unknown length.
func (b *requestBody) attach(request *http.Request) error {
	m := measure{head: make([]byte, 0, usualSize)}
	if err := newEncoder(&m, m.addPicture, b.cache).encodePayload(b.payload, b.extra); err != nil {
		return err
	}
	request.ContentLength = m.size
	request.GetBody = b.open
	if int64(len(m.head)) == m.size {
		head := m.head
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(head)), nil }
	}
	var err error
	request.Body, err = request.GetBody()
	return err
}

// open returns a reader of the whole body. The transport calls it again if it finds that an idle socket was closed.
func (b *requestBody) open() (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, io.ErrClosedPipe
	}
	reader, writer := io.Pipe()
	b.pipes = append(b.pipes, reader)
	b.writers.Go(func() { writer.CloseWithError(b.write(writer)) })
	return reader, nil
}

func (b *requestBody) write(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, maxBuffered)
	writePicture := func(p picture.Picture) error {
		encoded := base64.NewEncoder(base64.StdEncoding, buffered)
		if _, err := p.WriteTo(encoded); err != nil {
			return err
		}
		return encoded.Close()
	}
	if err := newEncoder(buffered, writePicture, b.cache).encodePayload(b.payload, b.extra); err != nil {
		return err
	}
	return buffered.Flush()
}

// close ends the writing, which is still going on if the server answered before it had read everything.
func (b *requestBody) close() {
	defer b.writers.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, pipe := range b.pipes {
		pipe.Close()
	}
}

// A measure counts the bytes of a body. Its head is the whole body if that is small and has no picture.
type measure struct {
	size int64
	head []byte
}

func (m *measure) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.size <= maxBuffered {
		m.head = append(m.head, p...)
	}
	return len(p), nil
}

func (m *measure) WriteString(s string) (int, error) {
	m.size += int64(len(s))
	if m.size <= maxBuffered {
		m.head = append(m.head, s...)
	}
	return len(s), nil
}

func (m *measure) addPicture(p picture.Picture) error {
	m.size += int64(base64.StdEncoding.EncodedLen(int(p.Size)))
	return nil
}
