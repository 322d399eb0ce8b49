package mcp

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxBranches bounds the branches that are merged into one object, since references can form a cycle.
const maxBranches = 256

// mergeBranches returns one plain object schema with the properties of node and of all its $ref, allOf, anyOf
// and oneOf branches. References are looked up in root.
func mergeBranches(node, root schema) schema {
	m := merger{root: root, forms: map[string][]any{}, fixed: map[string]bool{}}
	required := m.add(node, true)

	merged := schema{}
	maps.Copy(merged, node)
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "required"} {
		delete(merged, keyword)
	}
	properties := schema{}
	for name, forms := range m.forms {
		properties[name] = forms[0]
		if len(forms) > 1 {
			properties[name] = schema{"anyOf": forms}
		}
	}
	merged["type"] = "object"
	merged["properties"] = properties
	var names []any
	for _, name := range required {
		if !slices.Contains(names, any(name)) {
			names = append(names, name)
		}
	}
	if names != nil {
		merged["required"] = names
	}
	if m.notes != nil {
		description, _ := node["description"].(string)
		merged["description"] = strings.TrimSpace(description + " " + strings.Join(m.notes, " "))
	}
	return merged
}

// A merger collects the properties of an object's branches.
type merger struct {
	root    schema
	visited int
	forms   map[string][]any // for each property, the schemas that its value may match
	fixed   map[string]bool  // the properties with a schema that holds in every alternative
	notes   []string         // tell the model what the merged schema cannot express
}

// add collects a branch's properties and returns the names that it requires. always says that the branch is
// not one of several alternatives.
func (m *merger) add(branch schema, always bool) (required []string) {
	m.visited++
	if m.visited > maxBranches {
		return nil
	}
	properties, _ := branch["properties"].(schema)
	for name, form := range properties {
		known := slices.ContainsFunc(m.forms[name], func(other any) bool { return reflect.DeepEqual(form, other) })
		if !known && !m.fixed[name] {
			m.forms[name] = append(m.forms[name], form)
			m.fixed[name] = always
		}
	}
	required = requiredOf(branch)
	for _, part := range slices.Concat(schemasIn(m.resolve(branch["$ref"])), schemasIn(branch["allOf"])) {
		required = append(required, m.add(part, always)...)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		required = append(required, m.addAlternatives(schemasIn(branch[keyword]))...)
	}
	return required
}

// addAlternatives collects the properties of alternative branches, and returns the names that all of them require.
func (m *merger) addAlternatives(branches []schema) (common []string) {
	var sets []string
	differ := false
	for i, branch := range branches {
		required := slices.Compact(slices.Sorted(slices.Values(m.add(branch, false))))
		if i == 0 {
			common = slices.Clone(required)
		}
		differ = differ || !slices.Equal(common, required)
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(required, name) })
		sets = append(sets, "("+strings.Join(required, ", ")+")")
	}
	if differ && !slices.Contains(sets, "()") {
		m.notes = append(m.notes, "Give one of these sets of properties: "+strings.Join(sets, " or ")+".")
	}
	return common
}

// resolve returns what a reference within the schema points to, or nil.
func (m *merger) resolve(ref any) any {
	text, _ := ref.(string)
	path, local := strings.CutPrefix(text, "#/")
	if !local {
		return nil
	}
	var target any = m.root
	for step := range strings.SplitSeq(path, "/") {
		parent, _ := target.(schema)
		target = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return target
}
