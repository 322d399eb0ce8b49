package repair

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// These bound the work on one call, since the references of a schema can form cycles.
const (
	maxSchemaVisits = 100_000
	maxDepth        = 32
)

// wrapperKeys are the keys under which models nest all of a call's arguments.
var wrapperKeys = []string{"arguments", "parameters", "properties", "params", "input", "args"}

// Arguments returns a call's arguments, which must be valid JSON, in the types and under the names that a schema gives them.
// A value that has the right type is never changed, except to the spelling of an enum. Keys are
// renamed and empty values dropped only if invalid is set, which says that the schema refuses the arguments as they are.
func Arguments(arguments json.RawMessage, schema *jsonschema.Schema, invalid bool) json.RawMessage {
	f := fitter{root: schema, invalid: invalid}
	return f.fit(f.unwrap(bytes.TrimSpace(arguments)), schema)
}

// WithString returns arguments, which must be a JSON object, with one member set to a string.
func WithString(arguments json.RawMessage, key, text string) json.RawMessage {
	members, _ := decode[map[string]json.RawMessage](arguments)
	members[key] = encode(text)
	return encode(members)
}

// A fitter fits values to the parts of one schema.
type fitter struct {
	root    *jsonschema.Schema
	invalid bool
	visits  int
	depth   int
}

// unwrap returns the object that a model has sent within a string, a list, or another object.
func (f *fitter) unwrap(value json.RawMessage) json.RawMessage {
	if object, ok := convert(value, "object"); ok {
		value = object
	}
	members, _ := decode[map[string]json.RawMessage](value)
	if len(members) != 1 || !f.invalid {
		return value
	}
	for _, key := range wrapperKeys {
		if members[key] == nil || f.root.Properties[key] != nil {
			continue
		}
		if object, ok := convert(members[key], "object"); ok {
			return object
		}
	}
	return value
}

func (f *fitter) fit(value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	f.depth++
	defer func() { f.depth-- }()
	shapes := f.shapes(schema)
	if len(shapes) == 0 {
		return value
	}
	if !slices.ContainsFunc(shapes, func(s shape) bool { return s.holds(value) }) {
		value = convertToOne(value, shapes)
	}
	shapes = slices.DeleteFunc(shapes, func(s shape) bool { return !s.holds(value) })
	if len(shapes) != 1 {
		return value
	}
	switch s := shapes[0]; s.kind {
	case "object":
		return f.fitObject(value, s.schema)
	case "array":
		return f.fitList(value, s.schema)
	case "string":
		return fitEnum(value, s.schema)
	}
	return value
}

func (f *fitter) fitObject(value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	original, _ := decode[map[string]json.RawMessage](value)
	members := maps.Clone(original)
	names := slices.Sorted(maps.Keys(schema.Properties))
	for _, key := range slices.Sorted(maps.Keys(original)) {
		member := members[key]
		if f.invalid && schema.Properties[key] == nil {
			if name, ok := propertyName(key, names); ok && members[name] == nil {
				delete(members, key)
				key = name
			}
		}
		property, known := schema.Properties[key]
		if !known {
			property = schema.AdditionalProperties
		}
		if f.invalid && !slices.Contains(schema.Required, key) && f.standsForAbsence(member, property) {
			delete(members, key)
			continue
		}
		members[key] = f.fit(contentAsText(key, member, property), property)
	}
	if maps.EqualFunc(members, original, sameJSON) {
		return value
	}
	return encode(members)
}

// standsForAbsence reports whether an optional argument has an empty value that its schema refuses.
func (f *fitter) standsForAbsence(value json.RawMessage, schema *jsonschema.Schema) bool {
	if schema == nil || !slices.Contains([]string{`null`, `""`, `"null"`, `"None"`}, string(value)) {
		return false
	}
	forbidden := schema.Not != nil // the schema false, as in "additionalProperties": false
	shapes := f.shapes(schema)
	takes := func(s shape) bool {
		text, _ := decode[any](value)
		return s.holds(value) && (s.schema.Enum == nil || slices.Contains(s.schema.Enum, text))
	}
	return forbidden || (len(shapes) > 0 && !slices.ContainsFunc(shapes, takes))
}

// contentAsText turns an object into its text if it is the content of a file: models write a JSON file that way.
func contentAsText(key string, value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	if key == "content" && schema != nil && schema.Type == "string" && kindOf(value) == "object" {
		return encode(string(value))
	}
	return value
}

func (f *fitter) fitList(value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	if schema.PrefixItems != nil {
		return value
	}
	original, _ := decode[[]json.RawMessage](value)
	items := make([]json.RawMessage, len(original))
	for i, item := range original {
		items[i] = f.fit(item, schema.Items)
	}
	if slices.EqualFunc(items, original, sameJSON) {
		return value
	}
	return encode(items)
}

// fitEnum returns the one choice that differs from a string only in case or in the spaces around it.
func fitEnum(value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	var choices []string
	for _, choice := range schema.Enum {
		if text, ok := choice.(string); ok {
			choices = append(choices, text)
		}
	}
	text, _ := decode[string](value)
	choice, ok := only(choices, func(choice string) bool { return strings.EqualFold(choice, strings.TrimSpace(text)) })
	if !ok || slices.Contains(choices, text) {
		return value
	}
	return encode(choice)
}

func sameJSON(a, b json.RawMessage) bool { return bytes.Equal(a, b) }

func decode[T any](value json.RawMessage) (decoded T, ok bool) {
	err := json.Unmarshal(value, &decoded)
	return decoded, err == nil
}
