package wire

import (
	"bytes"
	"encoding/json"
	"slices"
)

// extraBody holds the members of a model's extra_body. Each is merged into the payload's member of the same name,
// unless that field has the tag extra:"ignore".
type extraBody map[string]json.RawMessage

func parseExtraBody(text string) (extra extraBody) {
	_ = json.Unmarshal([]byte(text), &extra) // it is empty, or the configuration has checked it
	return extra
}

// mergeJSON merges two objects by key and joins two lists. Of any other two values it returns the configured one.
func mergeJSON(own, configured json.RawMessage) json.RawMessage {
	var merged any
	switch string(own[:1]) + string(configured[:1]) {
	case "{{":
		members := parseExtraBody(string(own))
		for name, value := range parseExtraBody(string(configured)) {
			if members[name] != nil {
				value = mergeJSON(members[name], value)
			}
			members[name] = value
		}
		merged = members
	case "[[":
		items := itemsOf(own)
		for _, item := range itemsOf(configured) {
			if !slices.ContainsFunc(items, func(other json.RawMessage) bool { return bytes.Equal(item, other) }) {
				items = append(items, item)
			}
		}
		merged = items
	default:
		return configured
	}
	encoded, _ := json.Marshal(merged) // every value was decoded from JSON
	return encoded
}

func itemsOf(list json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(list, &items) // it is part of valid JSON
	return items
}
