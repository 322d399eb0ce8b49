package repair

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A shape is one type that a schema allows, with the part of the schema that describes it.
type shape struct {
	kind   string // a JSON Schema type
	schema *jsonschema.Schema
}

func (s shape) holds(value json.RawMessage) bool {
	kind := kindOf(value)
	return kind == s.kind || (kind == "integer" && s.kind == "number")
}

// shapes lists the types that a schema allows. It returns none if the schema allows any, or is too intricate to tell.
func (f *fitter) shapes(schema *jsonschema.Schema) (shapes []shape) {
	f.visits++
	f.depth++
	defer func() { f.depth-- }()
	switch {
	case schema == nil || f.visits > maxSchemaVisits || f.depth > maxDepth:
		return nil
	case schema.Type != "":
		return []shape{{schema.Type, schema}}
	case schema.Types != nil:
		for _, kind := range schema.Types {
			shapes = append(shapes, shape{kind, schema})
		}
		return shapes
	case schema.Ref != "":
		return f.shapes(f.definition(schema.Ref))
	case len(schema.AllOf) == 1:
		return f.shapes(schema.AllOf[0])
	case schema == f.root:
		return []shape{{"object", schema}}
	case len(schema.Enum) > 0 && !slices.ContainsFunc(schema.Enum, func(choice any) bool { return kindOf(encode(choice)) != "string" }):
		return []shape{{"string", schema}}
	}
	for _, branch := range slices.Concat(schema.AnyOf, schema.OneOf) {
		ofBranch := f.shapes(branch)
		if ofBranch == nil {
			return nil
		}
		shapes = append(shapes, ofBranch...)
	}
	return shapes
}

// definition returns the schema that a reference names, or nil unless it is one of the root's definitions.
func (f *fitter) definition(ref string) *jsonschema.Schema {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return f.root.Defs[name]
	}
	return f.root.Definitions[strings.TrimPrefix(ref, "#/definitions/")]
}

// kindOf returns the JSON Schema type of a valid value. Only a number without a fraction or an exponent is an integer.
func kindOf(value json.RawMessage) string {
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if strings.ContainsAny(string(value), ".eE") {
		return "number"
	}
	return "integer"
}

// convertToOne converts a value to one of the shapes, unless they read it in different ways.
func convertToOne(value json.RawMessage, shapes []shape) json.RawMessage {
	var result json.RawMessage
	for _, s := range shapes {
		converted, ok := convert(value, s.kind)
		if !ok {
			continue
		}
		if result != nil && !sameJSON(converted, result) {
			return value
		}
		result = converted
	}
	if result == nil {
		return value
	}
	return result
}

var wholeNumber = regexp.MustCompile(`^(-?\d+)\.0+$`)

// convert returns a value in another type, if it has one plain meaning there. Numbers keep all their digits.
func convert(value json.RawMessage, kind string) (json.RawMessage, bool) {
	wanted := shape{kind: kind}
	from := kindOf(value)
	switch {
	case wanted.holds(value):
		return value, true
	case from == "null":
		return nil, false
	case from == "array":
		items, _ := decode[[]json.RawMessage](value)
		if len(items) != 1 || kindOf(items[0]) == "array" {
			return nil, false
		}
		return convert(items[0], kind)
	case from == "string":
		return convertString(value, wanted)
	case kind == "array":
		return encode([]json.RawMessage{value}), true
	case kind == "string" && from != "object":
		return encode(string(value)), true
	case kind == "integer" && wholeNumber.Match(value):
		return wholeNumber.FindSubmatch(value)[1], true
	case kind == "boolean" && (string(value) == "0" || string(value) == "1"):
		return encode(string(value) == "1"), true
	}
	return nil, false
}

// convertString reads the value that a string holds. Any other string is a list of one item, unless it may be meant as several.
func convertString(value json.RawMessage, wanted shape) (json.RawMessage, bool) {
	text, _ := decode[string](value)
	text = strings.TrimSpace(text)
	if wanted.kind == "array" && !strings.HasPrefix(text, "[") {
		isOneItem := text != "" && (text[0] == '{' || !strings.ContainsAny(text, ",，、;\n"))
		return encode([]json.RawMessage{value}), isOneItem
	}
	if wanted.kind == "boolean" {
		text = strings.ToLower(text)
	}
	held, err := JSON(text)
	if err != nil || kindOf(held) == "string" {
		return nil, false
	}
	if wanted.kind == "null" {
		return held, wanted.holds(held)
	}
	return convert(held, wanted.kind)
}
