package anthropic

import (
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

// The types of content block.
const (
	typeText       = "text"
	typeImage      = "image"
	typeThinking   = "thinking"
	typeRedacted   = "redacted_thinking"
	typeToolUse    = "tool_use"
	typeToolResult = "tool_result"
)

// block is a content block of any type.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	// A thinking block needs both members, even if they are empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature *string `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string  `json:"tool_use_id,omitempty"`
	Content   []block `json:"content,omitempty"`
	IsError   bool    `json:"is_error,omitempty"`

	Source       source   `json:"source,omitzero"`
	CacheControl typeOnly `json:"cache_control,omitzero"`
}

type source struct {
	Type      string      `json:"type"`
	MediaType string      `json:"media_type"`
	Data      wire.Base64 `json:"data"`
}

type typeOnly struct {
	Type string `json:"type"`
}

// inputBlocks returns the pictures and text of a user message or a tool result.
func inputBlocks(m llm.Message) []block {
	var blocks []block
	for _, p := range m.Pictures {
		blocks = append(blocks, block{Type: typeImage, Source: source{"base64", p.MediaType, wire.Base64{Picture: p}}})
	}
	return appendText(blocks, m.Text)
}

func appendText(blocks []block, text string) []block {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Type: typeText, Text: text})
}

// assistantBlocks returns the blocks of an assistant message. Thinking must go back unedited and in its
// original position, so the opaque reasoning stores the layout of the whole answer: its thinking and text
// blocks, and an empty tool_use block for each call.
func assistantBlocks(m llm.Message) []block {
	var layout, blocks []block
	if json.Unmarshal(m.Reasoning.Opaque, &layout) != nil {
		layout = nil
	}
	text := m.Text
	calls := m.Calls
	asWritten := strings.TrimSpace(textOf(layout)) == text
	// The extra blocks take any text and calls for which the layout has no place.
	layout = append(layout, block{Type: typeText})
	layout = append(layout, slices.Repeat([]block{{Type: typeToolUse}}, len(calls))...)
	for _, b := range layout {
		switch {
		case b.Type == typeText && asWritten:
			blocks = appendText(blocks, b.Text)
		case b.Type == typeText:
			blocks = appendText(blocks, text)
			text = ""
		case b.Type == typeToolUse && len(calls) > 0:
			call := calls[0]
			blocks = append(blocks, block{Type: typeToolUse, ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
			calls = calls[1:]
		// Unsigned thinking, as local servers write it, goes back only where plain reasoning would.
		case b.Type == typeRedacted, b.Type == typeThinking && (orEmpty(b.Signature) != "" || m.Reasoning.Text != ""):
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func textOf(blocks []block) string {
	var text strings.Builder
	for _, b := range blocks {
		text.WriteString(b.Text)
	}
	return text.String()
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
