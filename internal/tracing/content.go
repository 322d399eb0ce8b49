package tracing

import (
	"encoding/json"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"gatewayd/internal/transcript"
)

// These limits keep the spans that wait for export within some tens of megabytes, and a batch within a few.
const (
	// maxText is how many bytes of one text a span takes.
	maxText = 16 << 10
	// maxPrompt is how many bytes of a prompt's messages a span takes. It takes the latest.
	maxPrompt    = 64 << 10
	contentQueue = 512
	contentBatch = 32
)

// A message is one item of gen_ai.input.messages or gen_ai.output.messages.
type message struct {
	Role         transcript.Role `json:"role"`
	Parts        []part          `json:"parts"`
	FinishReason string          `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

func (m message) size() (bytes int) {
	for _, p := range m.Parts {
		bytes += len(p.Content) + len(p.ID) + len(p.Name) + len(p.Arguments) + len(p.Response)
	}
	return bytes
}

// TakesContent reports whether s records what people, models and tools wrote.
func (s *Span) TakesContent() bool { return s != nil && s.tracer.content && s.span.IsRecording() }

// SetPrompt records the system text and the latest messages of a prompt, if spans take content.
func (s *Span) SetPrompt(system string, messages []transcript.Message) {
	if !s.TakesContent() {
		return
	}
	var latest []message
	size := 0
	for _, m := range slices.Backward(messages) {
		converted := s.newMessage(m)
		size += converted.size()
		if size > maxPrompt && len(latest) > 0 {
			break
		}
		latest = append(latest, converted)
	}
	slices.Reverse(latest)
	s.setJSON("gen_ai.system_instructions", []part{{Type: "text", Content: s.clean(system)}})
	s.setJSON("gen_ai.input.messages", latest)
}

func (s *Span) newMessage(m transcript.Message) message {
	converted := message{Role: m.Role, Parts: []part{}}
	switch {
	case m.Role == transcript.RoleTool:
		converted.Parts = append(converted.Parts, part{Type: "tool_call_response", ID: m.CallID, Response: s.clean(m.Text)})
	case m.Text != "":
		converted.Parts = append(converted.Parts, part{Type: "text", Content: s.clean(m.Text)})
	}
	for _, call := range m.Calls {
		if converted.size() > maxPrompt {
			break
		}
		converted.Parts = append(converted.Parts, part{Type: "tool_call", ID: call.ID, Name: call.Name, Arguments: s.clean(call.Arguments)})
	}
	return converted
}

// clean returns a copy of a text without secrets, cut to maxText. Protocol buffers take only valid UTF-8.
func (s *Span) clean(text string) string {
	text = s.tracer.redact(text)
	if len(text) > maxText {
		text = strings.ToValidUTF8(text[:maxText], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (s *Span) setJSON(key string, value any) {
	encoded, _ := json.Marshal(value) // structs of strings always encode
	s.span.SetAttributes(attribute.String(key, string(encoded)))
}
