package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var toolUseID = regexp.MustCompile(`^[\w-]+$`)

type wireBlock struct {
	Type, Text, Thinking, Signature, ID, Name string
	Input                                     json.RawMessage
	ToolUseID                                 string `json:"tool_use_id"`
	Content                                   []wireBlock
}

// parseMessages is [Request.parse] for the Messages protocol. Each tool result becomes a message of its own.
func (r *Request) parseMessages(body []byte) error {
	var wire struct {
		Model    string
		System   []wireBlock
		Messages []struct {
			Role    string
			Content []wireBlock
		}
		Tools []struct {
			Name, Description string
			Schema            json.RawMessage `json:"input_schema"`
		}
		ToolChoice struct{ Type string } `json:"tool_choice"`
		MaxTokens  int                   `json:"max_tokens"`
		Stream     bool
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return err
	}
	r.Model, r.Stream = wire.Model, wire.Stream
	for _, tool := range wire.Tools {
		r.Definitions = append(r.Definitions, Definition{tool.Name, tool.Description, string(tool.Schema)})
		if wire.ToolChoice.Type != "none" {
			r.Tools = append(r.Tools, tool.Name)
		}
	}
	switch n := len(wire.Messages); {
	case wire.Model == "" || wire.MaxTokens == 0 || n == 0:
		return errors.New("'model', 'max_tokens' and 'messages' are required")
	case wire.Messages[0].Role != "user" || wire.Messages[n-1].Role != "user":
		return errors.New("the conversation must begin and end with a user; assistant message prefill is not supported")
	case strings.Count(string(body), `"cache_control":`) > 4:
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	ids := map[string]bool{}
	if wire.System != nil {
		if err := r.addTurn(Message{Role: "system"}, wire.System, ids); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	for i, turn := range wire.Messages {
		if err := r.addTurn(Message{Role: turn.Role}, turn.Content, ids); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return checkToolPairing(r.Messages)
}

func (r *Request) addTurn(m Message, blocks []wireBlock, ids map[string]bool) error {
	if len(blocks) == 0 {
		return errors.New("content must be non-empty")
	}
	results := 0
	for i, b := range blocks {
		if b.Type == "thinking" {
			if err := r.checkSignature(b); err != nil {
				return err
			}
		}
		if b.Type != "tool_result" {
			if err := m.addBlock(b, ids); err != nil {
				return err
			}
			continue
		}
		results++
		if i >= results {
			return errors.New("tool_result blocks must come first")
		}
		if err := r.addTurn(Message{Role: "tool", ToolCallID: b.ToolUseID}, b.Content, ids); err != nil {
			return err
		}
	}
	if results < len(blocks) {
		r.Messages = append(r.Messages, m)
		r.Tokens += CountTokens(m.Text)
	}
	return nil
}

func (m *Message) addBlock(b wireBlock, ids map[string]bool) error {
	switch b.Type {
	case "text":
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("text content blocks must be non-empty")
		}
		m.Text += b.Text
	case "image":
		m.Images++
	case "thinking":
		m.Reasoning += b.Thinking
	case "tool_use":
		if !toolUseID.MatchString(b.ID) || ids[b.ID] || b.Name == "" || !isObject(string(b.Input)) {
			return errors.New("a tool_use needs a unique id of letters, digits, _ and -, a name and an object for input")
		}
		ids[b.ID] = true
		m.Calls = append(m.Calls, ToolCall{b.ID, b.Name, string(b.Input)})
	default:
		return fmt.Errorf("unknown block type %q", b.Type)
	}
	return nil
}

// sendBlocks streams the reply in the Messages protocol, a delta to a block.
func (reply Reply) sendBlocks(w http.ResponseWriter, r *Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	emit := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	index := 0
	block := func(start object, deltas ...object) {
		emit("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			emit("content_block_delta", object{"index": index, "delta": delta})
		}
		emit("content_block_stop", object{"index": index})
		index++
	}
	emit("message_start", object{"message": object{"role": "assistant", "usage": object{"input_tokens": r.Tokens}}})
	if reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": ""}, object{"type": "thinking_delta", "thinking": reply.Reasoning},
			object{"type": "signature_delta", "signature": r.sign(reply.Reasoning)})
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	for i, call := range reply.Calls {
		block(object{"type": "tool_use", "id": call.wire(r, i, "")["id"], "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.Arguments})
	}
	if reply.Cut {
		breakConnection(w)
	}
	reason := map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}[reply.finishReason()]
	emit("message_delta", object{"delta": object{"stop_reason": reason},
		"usage": object{"output_tokens": reply.usage(r)["completion_tokens"]}})
	emit("message_stop", object{})
}
