package replay

import (
	"encoding/json"
	"strings"
)

// message is a chat-completions message, as far as a replay needs it.
type message struct {
	Role       string     `json:"role"`
	Content    content    `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls"`
	ToolCallID text       `json:"tool_call_id"`
	IsError    bool       `json:"is_error"`
}

type toolCall struct {
	ID       text     `json:"id"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments text   `json:"arguments"`
}

// text is a JSON string, or the source of any other value: recorders write ids
// as numbers and arguments as objects. Null is empty.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	*t = textOf(data)
	return nil
}

func textOf(data []byte) text {
	var s string
	if json.Unmarshal(data, &s) != nil {
		return text(data)
	}
	return text(s)
}

// content is text or a list of parts.
type content struct {
	// text joins the parts. A part without text, such as an image, counts
	// by its source, so that different images are different results.
	text string
	// blocks are the parts that are calls or results in Anthropic's form.
	blocks []block
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	ID    text   `json:"id"`
	Name  string `json:"name"`
	Input text   `json:"input"`

	ToolUseID text    `json:"tool_use_id"`
	Content   content `json:"content"`
	IsError   bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []json.RawMessage
	if data[0] != '[' || json.Unmarshal(data, &parts) != nil {
		c.text = string(textOf(data))
		return nil
	}
	var texts []string
	for _, source := range parts {
		var part block
		if json.Unmarshal(source, &part) != nil {
			part = block{}
		}
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "tool_use", "tool_result":
			c.blocks = append(c.blocks, part)
		default:
			texts = append(texts, string(textOf(source)))
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

// asChatCompletions turns Anthropic's blocks into calls and tool messages. A user
// message that carries results continues the turn, so it does not stay a user message.
func asChatCompletions(messages []message) []message {
	var converted []message
	for _, m := range messages {
		var results []message
		for _, b := range m.Content.blocks {
			if b.Type == "tool_use" {
				m.ToolCalls = append(m.ToolCalls, toolCall{ID: b.ID, Function: function{Name: b.Name, Arguments: b.Input}})
			} else {
				results = append(results, message{Role: "tool", ToolCallID: b.ToolUseID, Content: b.Content, IsError: b.IsError})
			}
		}
		if len(results) == 0 || len(m.ToolCalls) > 0 {
			converted = append(converted, m)
		}
		converted = append(converted, results...)
	}
	return converted
}
