package openai

import (
	"cmp"
	"encoding/json"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

// foreignSignature is what Gemini accepts for a call that another model wrote.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type request struct {
	Model               string        `json:"model"`
	Tools               []tool        `json:"tools,omitempty"`
	Messages            []message     `json:"messages"`
	ToolChoice          string        `json:"tool_choice,omitempty"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	Temperature         *float64      `json:"temperature,omitempty"`
	ReasoningEffort     string        `json:"reasoning_effort,omitempty" extra:"ignore"` // set only after a refusal
	Stream              bool          `json:"stream"`
	StreamOptions       streamOptions `json:"stream_options,omitzero"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type tool struct {
	Type     string     `json:"type"`
	Function definition `json:"function"`
}

type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

type message struct {
	Role             transcript.Role `json:"role"`
	Content          any             `json:"content"` // a string, or parts
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type part struct {
	Type         string       `json:"type"`
	Text         string       `json:"text,omitempty"`
	ImageURL     imageURL     `json:"image_url,omitzero"`
	CacheControl cacheControl `json:"cache_control,omitzero"`
}

type imageURL struct {
	URL wire.Base64 `json:"url"`
}

type toolCall struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func newRequest(config llm.Config, prompt llm.Prompt) request {
	quirks := prompt.Quirks
	r := request{Model: config.Name, Messages: newMessages(prompt), MaxTokens: prompt.MaxTokens, Stream: true}
	r.StreamOptions.IncludeUsage = !quirks.Has(llm.NoStreamOptions)
	if quirks.Has(llm.MaxCompletionTokens) {
		r.MaxTokens = 0
		r.MaxCompletionTokens = prompt.MaxTokens
	}
	if !quirks.Has(llm.NoTemperature) {
		r.Temperature = config.Temperature
	}
	for _, t := range prompt.Tools {
		r.Tools = append(r.Tools, tool{Type: "function", Function: definition{t.Name, t.Description, t.Schema}})
	}
	if len(r.Tools) > 0 && prompt.NoCalls {
		r.ToolChoice = "none"
	}
	if len(r.Tools) > 0 && quirks.Has(llm.NoEffortWithTools) {
		r.ReasoningEffort = "none"
	}
	if quirks.Has(llm.CacheMarksInParts) && !quirks.Has(llm.NoCacheMarks) {
		markForCache(r.Messages)
	}
	return r
}

func newMessages(prompt llm.Prompt) []message {
	messages := make([]message, 0, len(prompt.Messages)+1)
	if prompt.System != "" {
		messages = append(messages, message{Role: "system", Content: prompt.System})
	}
	// A tool result cannot hold pictures, so they go in a user message after the last result of the round.
	var fromTools []picture.Picture
	for i, m := range prompt.Messages {
		switch m.Role {
		case transcript.RoleAssistant:
			messages = append(messages, newAssistant(m, prompt.Quirks))
		case transcript.RoleUser:
			messages = append(messages, newUser(m.Text, m.Pictures))
		case transcript.RoleTool:
			messages = append(messages, message{Role: m.Role, Content: m.Text, ToolCallID: m.CallID})
			fromTools = append(fromTools, m.Pictures...)
			if len(fromTools) > 0 && (i+1 == len(prompt.Messages) || prompt.Messages[i+1].Role != transcript.RoleTool) {
				messages = append(messages, newUser("[The images that the tools returned, in order.]", fromTools))
				fromTools = nil
			}
		}
	}
	return messages
}

func newUser(text string, pictures []picture.Picture) message {
	if len(pictures) == 0 {
		return message{Role: transcript.RoleUser, Content: text}
	}
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	for _, p := range pictures {
		parts = append(parts, part{Type: "image_url", ImageURL: imageURL{wire.DataURL(p)}})
	}
	return message{Role: transcript.RoleUser, Content: parts}
}

func newAssistant(m llm.Message, quirks llm.Quirks) message {
	out := message{Role: m.Role, Content: m.Text, ReasoningDetails: m.Reasoning.Opaque}
	switch {
	case quirks.Has(llm.NeedsReasoning):
		out.ReasoningContent = cmp.Or(m.Reasoning.Text, " ") // DeepSeek refuses an empty string
	case m.Reasoning.Text == "" || len(m.Reasoning.Opaque) > 0:
	case quirks.Has(llm.InlineReasoning):
		out.Content = "<think>" + m.Reasoning.Text + "</think>\n\n" + m.Text
	default:
		out.ReasoningContent = m.Reasoning.Text
	}
	for i, call := range m.Calls {
		if i == 0 && len(call.Opaque) == 0 && quirks.Has(llm.SignedCalls) {
			call.Opaque = json.RawMessage(foreignSignature)
		}
		out.ToolCalls = append(out.ToolCalls, toolCall{call.ID, "function", function{call.Name, call.Arguments}, call.Opaque})
	}
	return out
}
