package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The required members and the events are those of OpenAI's Go SDK, github.com/openai/openai-go.

type wireItem struct {
	Type, ID, Role, Status, Name, Arguments string
	CallID                                  string `json:"call_id"`
	Output                                  *string
	Content                                 json.RawMessage
	Summary                                 []struct{ Text string }
	Encrypted                               string `json:"encrypted_content"`
}

// parseResponses is [Request.parse] for the Responses protocol. The server stores nothing.
func (r *Request) parseResponses(body []byte) error {
	var wire struct {
		Model, Instructions string
		Input               []wireItem
		Tools               []struct {
			Type, Name, Description string
			Parameters              json.RawMessage
			Strict                  *bool
		}
		ToolChoice string `json:"tool_choice"`
		Include    []string
		Stream     bool
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return err
	}
	r.Model, r.Stream = wire.Model, wire.Stream
	r.includeReasoning = slices.Contains(wire.Include, "reasoning.encrypted_content")
	if wire.Model == "" || len(wire.Input) == 0 {
		return errors.New("'model' and 'input' are required")
	}
	for _, tool := range wire.Tools {
		if tool.Type != "function" || tool.Name == "" || tool.Parameters == nil || tool.Strict == nil {
			return errors.New("every tool needs 'type', 'name', 'parameters' and 'strict'")
		}
		r.Definitions = append(r.Definitions, Definition{tool.Name, tool.Description, string(tool.Parameters)})
		if wire.ToolChoice != "none" {
			r.Tools = append(r.Tools, tool.Name)
		}
	}
	if wire.Instructions != "" {
		r.Messages = append(r.Messages, Message{Role: "system", Text: wire.Instructions})
	}
	for i, item := range wire.Input {
		if item.Type == "reasoning" && (i+1 == len(wire.Input) || !wire.Input[i+1].isOutput()) {
			return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", item.ID)
		}
		if err := r.addItem(item); err != nil {
			return fmt.Errorf("invalid 'input[%d]': %w", i, err)
		}
	}
	r.Tokens = CountTokens(r.Text())
	return checkToolPairing(r.Messages)
}

func (item wireItem) isOutput() bool {
	return item.Type == "reasoning" || item.Type == "function_call" || item.Role == "assistant"
}

// addItem adds an item to the messages. Consecutive items of the model's own make one message.
func (r *Request) addItem(item wireItem) error {
	switch n := len(r.Messages); {
	case !item.isOutput():
		r.Messages = append(r.Messages, Message{Role: item.Role})
	case n == 0 || r.Messages[n-1].Role != "assistant":
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	m := &r.Messages[len(r.Messages)-1]
	switch item.Type {
	case "message":
		return m.addContent(item)
	case "reasoning":
		thought, ours := strings.CutPrefix(item.Encrypted, "encrypted:")
		if item.ID == "" || item.Summary == nil || !ours {
			return errors.New("reasoning needs 'id', 'summary' and valid 'encrypted_content': items are not persisted")
		}
		m.Reasoning += thought
	case "function_call":
		if item.CallID == "" || item.Name == "" || !isObject(item.Arguments) || (item.ID != "" && !strings.HasPrefix(item.ID, "fc")) {
			return errors.New("a call needs 'call_id', 'name' and 'arguments', and any 'id' must begin with 'fc'")
		}
		m.Calls = append(m.Calls, ToolCall{item.CallID, item.Name, item.Arguments})
	case "function_call_output":
		if item.Output == nil {
			return errors.New("'output' is required")
		}
		*m = Message{Role: "tool", ToolCallID: item.CallID, Text: *item.Output}
	default:
		return fmt.Errorf("unknown type %q", item.Type)
	}
	return nil
}

func (m *Message) addContent(item wireItem) error {
	var text string
	if json.Unmarshal(item.Content, &text) == nil {
		m.Text += text
		return nil
	}
	var parts []struct {
		Type, Text, Detail string
		ImageURL           string `json:"image_url"`
		Annotations        []any
	}
	if err := json.Unmarshal(item.Content, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		switch {
		case item.Role == "assistant" && part.Type == "output_text" && part.Annotations != nil && item.ID != "" && item.Status != "":
		case item.Role != "assistant" && part.Type == "input_text":
		case item.Role != "assistant" && part.Type == "input_image" && part.Detail != "" && strings.HasPrefix(part.ImageURL, "data:"):
			m.Images++
		default:
			return fmt.Errorf("a part of type %q is incomplete, or not for the role %q", part.Type, item.Role)
		}
		m.Text += part.Text
	}
	return nil
}

// sendItems streams the reply in the Responses protocol, a delta to an item.
func (reply Reply) sendItems(w http.ResponseWriter, r *Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	emit := func(kind string, event object) {
		event["type"] = "response." + kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: response.%s\ndata: %s\n\n", kind, data)
	}
	output := []object{}
	add := func(prefix, deltaKind, delta string, item object) {
		id := fmt.Sprintf("%s_%d_%d", prefix, r.Number, len(output))
		item["id"] = id
		emit("output_item.added", object{"output_index": len(output), "item": object{"type": item["type"], "id": id}})
		emit(deltaKind+".delta", object{"output_index": len(output), "item_id": id, "delta": delta})
		emit("output_item.done", object{"output_index": len(output), "item": item})
		output = append(output, item)
	}
	emit("created", object{"response": object{"status": "in_progress", "output": output, "error": nil}})
	if reply.Reasoning != "" {
		item := object{"type": "reasoning", "summary": []object{{"type": "summary_text", "text": reply.Reasoning}}}
		if r.includeReasoning {
			item["encrypted_content"] = "encrypted:" + reply.Reasoning
		}
		add("rs", "reasoning_summary_text", reply.Reasoning, item)
	}
	if reply.Text != "" {
		content := []object{{"type": "output_text", "text": reply.Text, "annotations": []any{}}}
		add("msg", "output_text", reply.Text, object{"type": "message", "role": "assistant", "content": content})
	}
	for i, call := range reply.Calls {
		item := object{"type": "function_call", "call_id": call.wire(r, i, "")["id"], "name": call.Name, "arguments": call.Arguments}
		add("fc", "function_call_arguments", call.Arguments, item)
	}
	if reply.Cut {
		breakConnection(w)
	}
	usage := object{"input_tokens": r.Tokens, "output_tokens": reply.usage(r)["completion_tokens"]}
	if reply.Truncated {
		details := object{"reason": "max_output_tokens"}
		emit("incomplete", object{"response": object{"status": "incomplete", "incomplete_details": details, "output": output, "usage": usage}})
		return
	}
	emit("completed", object{"response": object{"status": "completed", "output": output, "usage": usage, "error": nil}})
}
