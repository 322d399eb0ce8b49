package operator

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

const patience = time.Minute

// eventSchemas names the schema of each event that has data.
var eventSchemas = map[string]string{"message": "ChatMessage", "preview": "Preview", "meter": "Meter"}

// Stream is an open tab of a web chat.
type Stream struct {
	client *Client
	body   io.ReadCloser
	lines  *bufio.Reader
	// LastID is what a browser would resume from.
	LastID string
	// Seen holds the names of the events so far, but for the meter's.
	Seen []string
}

// Follow opens a web chat's stream. Each header is written "Name: value".
func (c *Client) Follow(chat string, headers ...string) *Stream {
	c.t.Helper()
	response := c.send(http.MethodGet, "/chats/"+chat+"/events", nil, headers...) //nolint:bodyclose // Close does
	s := &Stream{client: c, body: response.Body, lines: bufio.NewReader(response.Body)}
	c.t.Cleanup(s.Close)
	if kind := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK || kind != "text/event-stream" {
		c.t.Fatalf("the stream of %s began with %s, %s", chat, response.Status, kind)
	}
	return s
}

// Close closes the tab.
func (s *Stream) Close() { s.body.Close() }

// Until reads on to the first event with this name whose data contains text.
func (s *Stream) Until(name, text string) Value {
	c := s.client
	c.t.Helper()
	defer time.AfterFunc(patience, s.Close).Stop()
	for event := ""; ; {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			c.t.Fatalf("no %s with %q came, after %v: %v", name, text, s.Seen, err)
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "event":
			event = value
			if event != "meter" {
				s.Seen = append(s.Seen, event)
			}
		case "id":
			s.LastID = value
		case "data":
			var data Value
			c.must(json.Unmarshal([]byte(value), &data.json))
			if schema, ok := eventSchemas[event]; ok {
				c.must(c.described.check(c.described.Components.Schemas[schema], data.json))
			}
			if event == name && strings.Contains(value, text) {
				return data
			}
		}
	}
}
