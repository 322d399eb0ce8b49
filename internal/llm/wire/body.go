package wire

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"gatewayd/internal/llm/picture"
)

// writeBuffer is how much of a body that is written as it is sent goes to the socket at a time.
const writeBuffer = 32 << 10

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

// A segment is a piece of a body: JSON that is in memory, or a function that writes it when it is sent.
type segment struct {
	size  int64
	json  []byte
	write func(io.Writer) error
}

func jsonSegment(json []byte) segment { return segment{size: int64(len(json)), json: json} }

// pictureSegment is a picture in base64.
func pictureSegment(p picture.Picture) segment {
	write := func(w io.Writer) error {
		encoded := base64.NewEncoder(base64.StdEncoding, w)
		if _, err := p.WriteTo(encoded); err != nil {
			return err
		}
		return encoded.Close()
	}
	return segment{size: int64(base64.StdEncoding.EncodedLen(int(p.Size))), write: write}
}

// textSegment is the content of a JSON string. The text is escaped twice, to measure it and to send it, so that no copy is kept.
func textSegment(text string) segment {
	s := segment{}
	for piece := range escapedPieces(text) {
		s.size += int64(len(piece))
	}
	s.write = func(w io.Writer) error {
		for piece := range escapedPieces(text) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}
	return s
}

// A requestBody is the JSON of one request.
type requestBody struct {
	segments []segment

	mu      sync.Mutex
	pipes   []*io.PipeReader
	closed  bool
	writers sync.WaitGroup
}

// attach makes b the body of a request. It gives the length, because some servers and proxies refuse a body without one.
func (b *requestBody) attach(request *http.Request) (err error) {
	for _, s := range b.segments {
		request.ContentLength += s.size
	}
	request.GetBody = b.open
	request.Body, err = b.open()
	return err
}

// open returns a reader of the whole body. The transport calls it again if it finds that an idle socket was closed.
func (b *requestBody) open() (io.ReadCloser, error) {
	if slices.ContainsFunc(b.segments, func(s segment) bool { return s.write != nil }) {
		return b.openPipe()
	}
	if len(b.segments) == 1 { // the transport sends a bytes.Reader together with the headers
		return io.NopCloser(bytes.NewReader(b.segments[0].json)), nil
	}
	buffers := make(net.Buffers, len(b.segments))
	for i, s := range b.segments {
		buffers[i] = s.json
	}
	return io.NopCloser(&buffers), nil
}

func (b *requestBody) openPipe() (io.ReadCloser, error) {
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

func (b *requestBody) write(w io.Writer) (err error) {
	buffered := bufio.NewWriterSize(w, writeBuffer)
	for _, s := range b.segments {
		if s.write != nil {
			err = s.write(buffered)
		} else {
			_, err = buffered.Write(s.json)
		}
		if err != nil {
			return err
		}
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
