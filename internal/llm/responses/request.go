package responses

import (
	"encoding/json"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

type request struct {
	Model           string   `json:"model"`
	Tools           []tool   `json:"tools,omitempty"`
	Instructions    string   `json:"instructions,omitempty"`
	Include         []string `json:"include,omitempty"`
	Input           []any    `json:"input"`
	ToolChoice      string   `json:"tool_choice,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Store           bool     `json:"store"`
	Stream          bool     `json:"stream"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always sent as false. Otherwise the server makes every optional argument required.
	Strict bool `json:"strict"`
}

type message struct {
	Type    string          `json:"type"`
	ID      string          `json:"id,omitempty"`
	Role    transcript.Role `json:"role"`
	Status  string          `json:"status,omitempty"`
	Phase   string          `json:"phase,omitempty"`
	Content any             `json:"content"` // a string, or parts
}

type inputPart struct {
	Type     string      `json:"type"`
	Text     string      `json:"text,omitempty"`
	ImageURL wire.Base64 `json:"image_url,omitzero"`
	Detail   string      `json:"detail,omitempty"`
}

type functionCall struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type callOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

func newRequest(config llm.Config, prompt llm.Prompt) request {
	r := request{
		Model:           config.Name,
		Instructions:    prompt.System,
		Input:           newInput(prompt.Messages),
		MaxOutputTokens: prompt.MaxTokens,
		Stream:          true,
	}
	if !prompt.Quirks.Has(llm.NoTemperature) {
		r.Temperature = config.Temperature
	}
	if !prompt.Quirks.Has(llm.NoEncryptedReasoning) {
		r.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range prompt.Tools {
		r.Tools = append(r.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	if len(r.Tools) > 0 && prompt.NoCalls {
		r.ToolChoice = "none"
	}
	return r
}

func newInput(messages []llm.Message) (input []any) {
	// Only OpenAI takes pictures in a call's output, so they go in a user message after the last output of the round.
	var fromTools []picture.Picture
	for i, m := range messages {
		switch m.Role {
		case transcript.RoleAssistant:
			input = append(input, assistantItems(m)...)
		case transcript.RoleUser:
			input = append(input, newUserMessage(m.Text, m.Pictures))
		case transcript.RoleTool:
			input = append(input, callOutput{Type: typeCallOutput, CallID: m.CallID, Output: m.Text})
			fromTools = append(fromTools, m.Pictures...)
			endsRound := i+1 == len(messages) || messages[i+1].Role != transcript.RoleTool
			if endsRound && len(fromTools) > 0 {
				input = append(input, newUserMessage("[The images that the tools returned, in order.]", fromTools))
				fromTools = nil
			}
		}
	}
	return input
}

func newUserMessage(text string, pictures []picture.Picture) message {
	var parts []inputPart
	if text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: text})
	}
	for _, p := range pictures {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: wire.DataURL(p), Detail: "auto"})
	}
	return message{Type: typeMessage, Role: transcript.RoleUser, Content: parts}
}
