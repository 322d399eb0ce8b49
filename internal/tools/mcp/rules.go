package mcp

import (
	"encoding/json"
	"slices"
	"strings"
)

func (c Config) allows(tool string) bool { return len(c.Tools) == 0 || slices.Contains(c.Tools, tool) }

func (c Config) needsApproval(readOnly bool) bool {
	return c.Approval == "always" || (c.Approval != "never" && !readOnly)
}

// sender reports whether a tool is declared to send messages. If so, target reads the recipient from a call's
// arguments.
func (c Config) sender(tool string) (sends bool, target func(json.RawMessage) string) {
	for _, entry := range c.Senders {
		if name, argument, _ := strings.Cut(entry, ":"); name == tool {
			return true, func(arguments json.RawMessage) string {
				var values map[string]any
				_ = json.Unmarshal(arguments, &values) // calls that name no target share one
				return compactJSON(values[argument])
			}
		}
	}
	return false, nil
}

// toolsByKey returns the tool names that the settings mention, under the key that mentions them.
func (c Config) toolsByKey() map[string][]string {
	senders := slices.Clone(c.Senders)
	for i, entry := range senders {
		senders[i], _, _ = strings.Cut(entry, ":")
	}
	return map[string][]string{"tools": c.Tools, "pollers": c.Pollers, "senders": senders}
}
