package config

import (
	"reflect"
	"slices"
	"strings"

	"gatewayd/internal/tools"
)

// A field is a setting, or a section of them, as its struct tags declare it.
type field struct{ reflect.StructField }

// name returns the name in the field's mapstructure tag.
func (f field) name() string {
	name, _, _ := strings.Cut(f.Tag.Get("mapstructure"), ",")
	return name
}

// key returns the field's key in its section. An inline struct has none.
func (f field) key() string {
	if f.isInline() {
		return ""
	}
	return f.name()
}

// isInline reports whether the field is a struct whose keys are written in its parent's section.
func (f field) isInline() bool {
	return f.selector() != "" || strings.HasSuffix(f.Tag.Get("mapstructure"), ",squash")
}

// selector returns the key that selects this variant, or "" if the field is no variant.
func (f field) selector() string { return f.Tag.Get("when") }

func (f field) is(flag string) bool { return f.Tag.Get(flag) == "true" }

// ref returns the top-level map of which the field names an entry, or "".
func (f field) ref() (target string, optional bool) {
	return strings.CutSuffix(f.Tag.Get("ref"), ",optional")
}

// choices returns the words that the field allows, if it is limited to some.
func (f field) choices() []string {
	if f.Tag.Get("format") == "tool" {
		return tools.BuiltIn()
	}
	return strings.Fields(f.Tag.Get("oneof"))
}

// entry describes the entries of a map or a list, which share its tags.
func (f field) entry() field {
	f.Type = f.Type.Elem()
	return f
}

// appliesIn reports whether f applies in parent, the decoded struct that holds it. Only a variant may not.
func (f field) appliesIn(parent reflect.Value) bool {
	if f.selector() == "" {
		return true
	}
	return slices.ContainsFunc(fields(parent.Type()), func(sibling field) bool {
		return sibling.key() == f.selector() && parent.FieldByIndex(sibling.Index).String() == f.name()
	})
}

// fields lists the fields of a struct that are settings.
func fields(t reflect.Type) []field {
	var all []field
	for sf := range t.Fields() {
		if f := (field{sf}); f.isInline() || (f.key() != "" && f.key() != "-") {
			all = append(all, f)
		}
	}
	return all
}

// keyedFields lists every field that has a key directly in t's section, in any variant.
func keyedFields(t reflect.Type) []field {
	var all []field
	for _, f := range fields(t) {
		if f.isInline() {
			all = append(all, keyedFields(f.Type)...)
		} else {
			all = append(all, f)
		}
	}
	return all
}

// keysOf lists the distinct keys of [keyedFields].
func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range keyedFields(t) {
		if !slices.Contains(keys, f.key()) {
			keys = append(keys, f.key())
		}
	}
	return keys
}

// A shape is the way that a type is written in the file.
type shape int

const (
	leaf            shape = iota // one value, or a list of strings
	section                      // a struct: fixed keys
	namedEntries                 // a map: entries under names of the user's choosing
	numberedEntries              // a list of structs: entries under 0, 1, …
)

func shapeOf(t reflect.Type) shape {
	switch {
	case t.Kind() == reflect.Struct:
		return section
	case t.Kind() == reflect.Map:
		return namedEntries
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return numberedEntries
	}
	return leaf
}

// join returns the dotted key of key within parent. Either may be empty.
func join(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}

// parentOf returns the key of the section that holds key; the top level is "".
func parentOf(key string) string { return key[:max(0, strings.LastIndex(key, "."))] }
