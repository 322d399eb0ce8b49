package llm

import (
	"bytes"
	"encoding/json"
	"slices"
)

// keepBasicKeywords reduces a schema without references to the keywords that every server knows. The tool
// still checks its arguments against the whole schema.
func keepBasicKeywords(schema json.RawMessage) json.RawMessage {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return schema
	}
	basic := newBasicSchema(root)
	if basic.Properties == nil {
		basic.Properties = map[string]basicSchema{}
	}
	encoded, _ := json.Marshal(basic) // it was decoded from JSON
	return encoded
}

type basicSchema struct {
	Type        any                    `json:"type,omitempty"`
	Description any                    `json:"description,omitempty"`
	Enum        []any                  `json:"enum,omitempty"`
	Properties  map[string]basicSchema `json:"properties,omitzero"`
	Required    []any                  `json:"required,omitempty"`
	Items       *basicSchema           `json:"items,omitempty"`
	AnyOf       []basicSchema          `json:"anyOf,omitempty"`
}

func newBasicSchema(value any) basicSchema {
	node, _ := value.(map[string]any)
	basic := basicSchema{Type: node["type"], Description: node["description"]}
	basic.Required, _ = node["required"].([]any)
	if types, isList := node["type"].([]any); isList {
		basic.Type = nil
		if i := slices.IndexFunc(types, func(t any) bool { return t != "null" }); i >= 0 {
			basic.Type = types[i]
		}
	}
	choices, _ := node["enum"].([]any)
	if only, fixed := node["const"]; fixed {
		choices = []any{only}
	}
	for _, choice := range choices {
		if _, isText := choice.(string); isText { // Gemini takes no others
			basic.Enum = append(basic.Enum, choice)
		}
	}
	if properties, ok := node["properties"].(map[string]any); ok {
		basic.Properties = map[string]basicSchema{}
		for name, property := range properties {
			basic.Properties[name] = newBasicSchema(property)
		}
	}
	if basic.Type == "array" {
		basic.Items = new(newBasicSchema(node["items"]))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		branches, _ := node[keyword].([]any)
		for _, branch := range branches {
			basic.AnyOf = append(basic.AnyOf, newBasicSchema(branch))
		}
	}
	return basic
}
