package responses

import (
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// The types of item.
const (
	typeMessage    = "message"
	typeReasoning  = "reasoning"
	typeCall       = "function_call"
	typeCallOutput = "function_call_output"
)

// outputItem is an item of a model's output, of any type.
type outputItem struct {
	Type    string     `json:"type"`
	ID      string     `json:"id,omitempty"`
	Content []textPart `json:"content,omitempty"`
	// Phase tells a message's commentary from its final answer. The model works worse if it is not sent back.
	Phase string `json:"phase,omitempty"`

	Summary          []textPart `json:"summary,omitempty"`
	EncryptedContent string     `json:"encrypted_content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

type textPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

func joinParts(parts []textPart) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text + part.Refusal)
	}
	return text.String()
}

// messagesOf returns the text of the messages among items, a paragraph for each.
func messagesOf(items []outputItem) string {
	var texts []string
	for _, item := range items {
		if text := joinParts(item.Content); item.Type == typeMessage && text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, paragraphBreak)
}

// assistantItems returns the input items for an earlier answer. Reasoning must go back before the item that
// followed it, so the opaque reasoning stores the layout of the whole answer: its reasoning and message items,
// and an item with only an ID for each call.
func assistantItems(m llm.Message) (items []any) {
	layout := layoutOf(m)
	text := m.Text
	calls := m.Calls
	asWritten := strings.TrimSpace(messagesOf(layout)) == text
	// The extra items take any text and calls for which the layout has no place.
	layout = append(layout, outputItem{Type: typeMessage})
	layout = append(layout, slices.Repeat([]outputItem{{Type: typeCall}}, len(calls))...)
	var reasoning []any // held back, because reasoning that nothing follows is refused
	add := func(item any) {
		items = append(append(items, reasoning...), item)
		reasoning = nil
	}
	for _, item := range layout {
		switch {
		case item.Type == typeReasoning:
			reasoning = append(reasoning, newReasoning(item))
		case item.Type == typeMessage && asWritten && joinParts(item.Content) != "":
			add(newAssistantMessage(item, joinParts(item.Content)))
		case item.Type == typeMessage && !asWritten && strings.TrimSpace(text) != "":
			add(newAssistantMessage(item, text))
			text = ""
		case item.Type == typeCall && len(calls) > 0:
			add(functionCall{Type: typeCall, ID: item.ID, CallID: calls[0].ID, Name: calls[0].Name, Arguments: calls[0].Arguments})
			calls = calls[1:]
		}
	}
	return items
}

// layoutOf returns an answer's stored layout, without the reasoning that cannot go back. Reasoning that is not
// encrypted, as local servers write it, goes back only where plain reasoning would.
func layoutOf(m llm.Message) (layout []outputItem) {
	if json.Unmarshal(m.Reasoning.Opaque, &layout) != nil {
		return nil
	}
	stored := len(layout)
	layout = slices.DeleteFunc(layout, func(item outputItem) bool {
		plain := len(item.Content) > 0 && m.Reasoning.Text != ""
		return item.Type == typeReasoning && item.EncryptedContent == "" && !plain
	})
	if len(layout) < stored {
		for i := range layout {
			if layout[i].Type != typeReasoning {
				layout[i].ID = "" // the server would ask for the reasoning that came with this ID
			}
		}
	}
	return layout
}

type reasoningItem struct {
	Type             string     `json:"type"`
	ID               string     `json:"id,omitempty"`
	Summary          []textPart `json:"summary"` // required, even if it is empty
	Content          []textPart `json:"content,omitempty"`
	EncryptedContent string     `json:"encrypted_content,omitempty"`
}

func newReasoning(item outputItem) reasoningItem {
	summary := append([]textPart{}, item.Summary...)
	return reasoningItem{Type: typeReasoning, ID: item.ID, Summary: summary, Content: item.Content, EncryptedContent: item.EncryptedContent}
}

type outputText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"` // required, even if it is empty
}

// newAssistantMessage returns an output message if the item has the ID that one needs, and otherwise a plain one.
func newAssistantMessage(item outputItem, text string) message {
	out := message{Type: typeMessage, Role: transcript.RoleAssistant, Phase: item.Phase, Content: text}
	if item.ID != "" {
		out.ID = item.ID
		out.Status = "completed"
		out.Content = []outputText{{Type: "output_text", Text: text, Annotations: []struct{}{}}}
	}
	return out
}
