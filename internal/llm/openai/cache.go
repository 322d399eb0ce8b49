package openai

import (
	"slices"

	"gatewayd/internal/transcript"
)

type cacheControl struct {
	Type string `json:"type"`
}

// markForCache sets Claude's cache breakpoints: on the system text, which follows the tools, at the end of this
// request, and where the previous request ended.
func markForCache(messages []message) {
	left := 2
	for i, m := range slices.Backward(messages) {
		endsRequest := i+1 == len(messages) || messages[i+1].Role == transcript.RoleAssistant
		switch {
		case m.Role == "system":
			messages[i].markForCache()
		case endsRequest && m.Role != transcript.RoleAssistant && left > 0:
			messages[i].markForCache()
			left--
		}
	}
}

// markForCache marks the message's last text, since relays pass on the mark only from a text part.
func (m *message) markForCache() {
	parts, _ := m.Content.([]part)
	if text, ok := m.Content.(string); ok {
		parts = []part{{Type: "text", Text: text}}
	}
	for i, p := range slices.Backward(parts) {
		if p.Type == "text" {
			parts[i].CacheControl.Type = "ephemeral"
			break
		}
	}
	m.Content = parts
}
