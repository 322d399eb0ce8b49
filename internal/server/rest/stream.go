package rest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// writeTimeout is how long a client may leave an answer or an event unread.
const writeTimeout = 30 * time.Second

// AllowWriting gives the client a limited time from now to take what is written.
func AllowWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only for a test's recorder
}

// Stream writes server-sent events. After a failure it writes nothing, and Flush reports it.
type Stream struct {
	w   http.ResponseWriter
	err error
}

// NewStream sets the headers of a response that consists of server-sent events.
func NewStream(w http.ResponseWriter) *Stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // without this, nginx buffers the events
	return &Stream{w: w}
}

// Send writes an event with data as JSON, which has no line break. An empty name and an id of zero are left out.
func (s *Stream) Send(name string, id int64, data any) {
	encoded, err := json.Marshal(data)
	if err != nil {
		s.err = err
	}
	if name != "" {
		s.Line("event: " + name)
	}
	if id != 0 {
		s.Line(fmt.Sprint("id: ", id))
	}
	s.Line("data: " + string(encoded) + "\n")
}

// Line writes text as it is, and a line break.
func (s *Stream) Line(text string) {
	if s.err == nil {
		AllowWriting(s.w)
		_, s.err = fmt.Fprintln(s.w, text)
	}
}

// Flush sends what has been written.
func (s *Stream) Flush() error {
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
	return s.err
}
