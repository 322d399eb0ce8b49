package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxInlined bounds the references that are expanded in one schema, which could otherwise grow exponentially.
const maxInlined = 256

// prepareTools sorts tools by name and gives a schema to each that has none. It simplifies the schemas as far
// as the quirks require.
func prepareTools(tools []Tool, quirks Quirks) []Tool {
	tools = slices.SortedStableFunc(slices.Values(tools), func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	for i, tool := range tools {
		switch {
		case safeArguments(string(tool.Schema)) == "{}":
			tools[i].Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		case quirks.Has(basicSchemas):
			tools[i].Schema = keepBasicKeywords(flatten(tool.Schema))
		case quirks.Has(flatSchemas) && bytes.Contains(tool.Schema, []byte(`"$ref"`)):
			tools[i].Schema = flatten(tool.Schema)
		}
	}
	return tools
}

// flatten replaces each reference in a schema with what it points to.
func flatten(schema json.RawMessage) json.RawMessage {
	var root map[string]any
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return schema
	}
	body := maps.Clone(root)
	delete(body, "$defs")
	delete(body, "definitions")
	flat, _ := json.Marshal((&inliner{root: root}).inline(body, nil)) // it was decoded from JSON
	return flat
}

type inliner struct {
	root     map[string]any
	expanded int
}

// inline copies a node. within lists the references that led to it.
func (in *inliner) inline(node any, within []string) any {
	switch node := node.(type) {
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = in.inline(item, within)
		}
		return out
	case map[string]any:
		out := map[string]any{}
		ref, refers := node["$ref"].(string)
		if refers {
			out = in.expand(ref, within)
		}
		for _, name := range slices.Sorted(maps.Keys(node)) {
			if name != "$ref" || !refers {
				out[name] = in.inline(node[name], within)
			}
		}
		return out
	}
	return node
}

// expand returns the schema that ref points to, or "any object" if ref is recursive or points to nothing.
func (in *inliner) expand(ref string, within []string) map[string]any {
	path, local := strings.CutPrefix(ref, "#/")
	target := in.root
	for step := range strings.SplitSeq(path, "/") {
		target, _ = target[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)].(map[string]any)
	}
	in.expanded++
	if !local || target == nil || slices.Contains(within, ref) || in.expanded > maxInlined {
		return map[string]any{"type": "object"}
	}
	return in.inline(target, append(within, ref)).(map[string]any)
}
