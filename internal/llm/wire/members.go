package wire

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

// A member is a field of a struct, as its tags describe it in JSON.
type member struct {
	index        []int
	name         string
	key          string // the name in quotes, and a colon
	omitZero     bool
	omitEmpty    bool
	ignoresExtra bool
}

// knownMembers maps the type of a struct to its []member, so that its tags are read once and not for each message.
var knownMembers sync.Map

func membersOf(t reflect.Type) []member {
	if known, ok := knownMembers.Load(t); ok {
		return known.([]member)
	}
	var members []member
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		name = cmp.Or(name, field.Name)
		members = append(members, member{
			index:        field.Index,
			name:         name,
			key:          `"` + name + `":`,
			omitZero:     strings.Contains(options, "omitzero"),
			omitEmpty:    strings.Contains(options, "omitempty"),
			ignoresExtra: field.Tag.Get("extra") == "ignore",
		})
	}
	knownMembers.Store(t, members)
	return members
}

// isOmitted applies the options omitzero and omitempty.
func (m member) isOmitted(v reflect.Value) bool {
	switch {
	case m.omitZero && v.IsZero():
		return true
	case !m.omitEmpty, v.Kind() == reflect.Struct:
		return false
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		return v.Len() == 0
	}
	return v.IsZero()
}
