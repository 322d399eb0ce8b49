package model

import (
	"encoding/json"
	"errors"
	"fmt"
)

// maxTools is OpenAI's limit.
const maxTools = 128

// Definition describes one tool of a request.
type Definition struct {
	Name        string
	Description string
	Schema      string // JSON
}

// checkTools applies the rules that OpenAI, Anthropic and Kimi have for tools.
func checkTools(tools []Definition) error {
	if len(tools) > maxTools {
		return fmt.Errorf("invalid 'tools': array too long. Expected an array with maximum length %d", maxTools)
	}
	for i, tool := range tools {
		var schema object
		_ = json.Unmarshal([]byte(tool.Schema), &schema) // a tool may have no schema
		if schema["anyOf"] != nil || schema["oneOf"] != nil || schema["allOf"] != nil {
			return fmt.Errorf("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		if err := checkSchema(schema); err != nil {
			return fmt.Errorf("invalid schema for function '%s': %w", tool.Name, err)
		}
	}
	return nil
}

func checkSchema(node any) error {
	schema, _ := node.(object)
	switch {
	case schema["type"] != nil && schema["anyOf"] != nil:
		return errors.New("when using anyOf, type should be defined in anyOf items instead of the parent schema")
	case schema["type"] == "array" && schema["items"] == nil:
		return errors.New("array schema missing items")
	}
	children, _ := schema["anyOf"].([]any)
	properties, _ := schema["properties"].(object)
	for _, property := range properties {
		children = append(children, property)
	}
	if schema["items"] != nil {
		children = append(children, schema["items"])
	}
	for _, child := range children {
		if err := checkSchema(child); err != nil {
			return err
		}
	}
	return nil
}
