package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A schema is a decoded JSON Schema. It is a map because keywords that gatewayd does not know must be kept.
type schema = map[string]any

// objectSchema rewrites a tool's schema in a form that every provider takes. What that form cannot express is
// left for the server to check. The keys are sorted, so the bytes are the same at every listing.
func objectSchema(given any) (json.RawMessage, error) {
	root, isObject := given.(schema)
	if (given != nil && !isObject) || !allowsObject(root["type"]) {
		return nil, errors.New("its schema does not describe an object")
	}
	if _, err := encodeSchema(root); err != nil {
		return nil, err
	}
	root = mergeBranches(root, root)
	for _, keyword := range []string{"not", "enum", "const"} {
		delete(root, keyword)
	}
	// The SDK may cache the schema that it gave, so only a copy is changed in place.
	encoded, err := encodeSchema(root)
	if err != nil {
		return nil, err
	}
	root = nil
	if err := json.Unmarshal(encoded, &root); err != nil {
		return nil, err
	}
	normalise(root)
	return encodeSchema(root)
}

func encodeSchema(value any) (json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if len(encoded) > maxSchema {
		return nil, fmt.Errorf("its schema is larger than %d KiB", maxSchema>>10)
	}
	return encoded, err
}

func allowsObject(types any) bool {
	list, _ := types.([]any)
	return types == nil || types == "object" || slices.Contains(list, "object")
}

// normalise mends, in place and at every depth, the forms for which a provider refuses a whole request.
func normalise(node schema) {
	moveTypeIntoBranches(node)
	if node["type"] == "array" && node["items"] == nil {
		node["items"] = schema{}
	}
	if _, isList := node["required"].([]any); !isList {
		delete(node, "required")
	}
	if properties, ok := node["properties"].(schema); ok {
		for _, name := range requiredOf(node) {
			if properties[name] == nil {
				properties[name] = schema{}
			}
		}
	}
	for _, child := range childrenOf(node) {
		normalise(child)
	}
}

// moveTypeIntoBranches removes a type from beside anyOf or oneOf, where Kimi refuses it.
func moveTypeIntoBranches(node schema) {
	branches := slices.Concat(schemasIn(node["anyOf"]), schemasIn(node["oneOf"]))
	if node["type"] == nil || len(branches) == 0 {
		return
	}
	hasReference := slices.ContainsFunc(branches, func(branch schema) bool { return branch["$ref"] != nil })
	if node["properties"] != nil && !hasReference { // the branches refine the node's own properties
		merged := mergeBranches(node, nil)
		clear(node)
		maps.Copy(node, merged)
		return
	}
	for _, keyword := range []string{"type", "items"} {
		for _, branch := range branches {
			if node[keyword] != nil && branch[keyword] == nil && branch["$ref"] == nil {
				branch[keyword] = node[keyword]
			}
		}
		delete(node, keyword)
	}
}

func childrenOf(node schema) (children []schema) {
	for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"} {
		children = append(children, schemasIn(node[keyword])...)
	}
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
		named, _ := node[keyword].(schema)
		children = append(children, schemasIn(slices.Collect(maps.Values(named)))...)
	}
	return children
}

// schemasIn returns the schemas in a keyword's value, which is one schema or a list of them.
func schemasIn(value any) (schemas []schema) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if s, ok := item.(schema); ok {
			schemas = append(schemas, s)
		}
	}
	return schemas
}

func requiredOf(node schema) (names []string) {
	items, _ := node["required"].([]any)
	for _, item := range items {
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}
