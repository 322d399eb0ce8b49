package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// defaultMaxTokens is sent when no cap is configured, because the protocol requires one.
const defaultMaxTokens = 16384

type request struct {
	Model       string    `json:"model"`
	Tools       []tool    `json:"tools,omitempty"`
	System      []block   `json:"system,omitempty"`
	Messages    []message `json:"messages"`
	ToolChoice  typeOnly  `json:"tool_choice,omitzero"`
	MaxTokens   int       `json:"max_tokens"`
	Temperature *float64  `json:"temperature,omitempty"`
	Stream      bool      `json:"stream"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl typeOnly        `json:"cache_control,omitzero"`
}

type message struct {
	Role    transcript.Role `json:"role"`
	Content []block         `json:"content"`
}

func newRequest(config llm.Config, prompt llm.Prompt) request {
	r := request{
		Model:     config.Name,
		System:    appendText(nil, prompt.System),
		MaxTokens: cmp.Or(prompt.MaxTokens, defaultMaxTokens),
		Stream:    true,
	}
	if !prompt.Quirks.Has(llm.NoTemperature) {
		r.Temperature = config.Temperature
	}
	for _, t := range prompt.Tools {
		r.Tools = append(r.Tools, tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema})
	}
	if prompt.NoCalls && len(r.Tools) > 0 {
		r.ToolChoice.Type = "none"
	}
	for _, m := range prompt.Messages {
		switch m.Role {
		case transcript.RoleAssistant:
			r.appendBlocks(m.Role, assistantBlocks(m)...)
		case transcript.RoleUser:
			r.appendBlocks(m.Role, inputBlocks(m)...)
		case transcript.RoleTool:
			r.appendBlocks(transcript.RoleUser, block{Type: typeToolResult, ToolUseID: m.CallID, Content: inputBlocks(m), IsError: m.Failed})
		}
	}
	if !prompt.Quirks.Has(llm.NoCacheMarks) {
		r.markForCache()
	}
	return r
}

// appendBlocks adds blocks to the last message if it has this role, and otherwise starts a new message.
func (r *request) appendBlocks(role transcript.Role, blocks ...block) {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != role {
		r.Messages = append(r.Messages, message{Role: role})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

// markForCache sets the four cache breakpoints that the protocol allows: on the tools, on the system text, and
// on the last two user messages. The earlier of those is where the previous request ended. It needs its own
// breakpoint because the server looks back only a few blocks, fewer than a round of many calls adds.
func (r *request) markForCache() {
	mark := typeOnly{"ephemeral"}
	if n := len(r.Tools); n > 0 {
		r.Tools[n-1].CacheControl = mark
	}
	if len(r.System) > 0 {
		r.System[0].CacheControl = mark
	}
	left := 2
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == transcript.RoleUser && left > 0 {
			m.Content[len(m.Content)-1].CacheControl = mark
			left--
		}
	}
}
