package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A value is a setting as it was written. Viper holds one for each key in each layer.
type value struct {
	key        string
	texts      []string // at most one, unless isList is set
	isList     bool
	isDefault  bool
	expandable bool // the texts may hold ${…}
}

func defaultValue(key string, f field) *value {
	v := &value{key: key, isDefault: true}
	if text, ok := f.Tag.Lookup("default"); ok {
		v.texts = []string{text}
	}
	return v
}

// An item is a single value or one element of a list, expanded and ready to be parsed.
type item struct {
	text  string
	shown string // what a fault calls the item, which is never a secret
}

// resolve returns what a setting comes to, or nil for its zero value. The default stands in for a
// value that is blank or faulty.
func (l *loader) resolve(v *value) any {
	f := l.fields[v.key]
	result := l.parseValue(v, f)
	if result == nil {
		result = l.parseValue(defaultValue(v.key, f), f)
	}
	list, isList := result.([]any)
	isEmpty := result == nil || (isList && len(list) == 0)
	if !isEmpty || l.explained[v.key] {
		return result
	}
	if target, optional := f.ref(); target != "" && !optional && f.Type.Kind() == reflect.String {
		return l.impliedEntry(target, v.key)
	}
	if f.is("required") && !l.isExplained(v.key) {
		l.refuseMissing(v)
	}
	return result
}

// parseValue returns v as a scalar or, for a list setting, a []any. It returns nil if v is blank or faulty.
func (l *loader) parseValue(v *value, f field) any {
	wantsList := f.Type.Kind() == reflect.Slice
	if v.isList && !wantsList {
		l.refuse(v.key, faultText{"is a list where one value is due", "give one value, in quotes if it starts with ["})
		return nil
	}
	items, ok := l.items(v, f)
	parsed := []any{}
	for _, it := range items {
		result, bad := l.parseItem(it, f)
		if bad != nil {
			l.refuse(v.key, *bad)
			ok = false
		}
		parsed = append(parsed, result)
	}
	switch {
	case !ok:
		return nil
	case wantsList && (v.isList || len(v.texts) > 0):
		return parsed
	case len(parsed) == 1:
		return parsed[0]
	}
	return nil
}

// items expands, splits and trims what was written, drops what is then empty, and notes the secrets in it.
func (l *loader) items(v *value, f field) (items []item, ok bool) {
	ok = true
	verbatim := f.is("verbatim")
	for _, written := range v.texts {
		parts, inserted, bad := l.expandAndSplit(written, v, f)
		if bad != nil {
			l.refuse(v.key, *bad)
			ok = false
		}
		for _, part := range parts {
			if !verbatim {
				part = trim(part)
			}
			if part != "" || (v.isList && verbatim) {
				l.secrets = append(l.secrets, secretsOf(f, part, inserted)...)
				items = append(items, item{part, describe(f, part, written, len(inserted) > 0)})
			}
		}
	}
	return items, ok
}

func (l *loader) expandAndSplit(text string, v *value, f field) (parts []string, inserted []insertion, bad *faultText) {
	if v.expandable {
		text, inserted, bad = l.expand(text, f.is("secret"))
	}
	switch {
	case bad != nil:
	case !v.isList && f.Type.Kind() == reflect.Slice:
		parts, bad = splitList(text, f.is("verbatim"))
	case v.isList && !f.is("verbatim"):
		parts = strings.Split(text, "，") // YAML takes [a，b] for one item
	default:
		parts = []string{text}
	}
	return parts, inserted, bad
}

// splitList reads a list that was given as one string: ["a", "b"] or, unless verbatim, a, b.
func splitList(text string, verbatim bool) ([]string, *faultText) {
	if t := trim(text); strings.HasPrefix(t, "[") && strings.HasSuffix(t, "]") {
		var parts []string
		if err := yaml.Unmarshal([]byte(t), &parts); err != nil {
			return nil, &faultText{"the list in brackets cannot be read", `quote each item, as in ["a", "b"]`}
		}
		return parts, nil
	}
	if verbatim {
		return []string{text}, nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",，、;；\n", r) }), nil
}

// describe returns what a fault calls an item. An expanded item is shown as it was written, since
// any variable or file may hold a secret.
func describe(f field, text, written string, expanded bool) string {
	switch {
	case f.is("secret"):
		return "the value"
	case expanded && isQuotable(written):
		return "the value of " + quote(written)
	case expanded:
		return "the value"
	}
	return quote(text)
}

// parseItem parses an item and, if its field has a ref tag, checks that it names an entry.
func (l *loader) parseItem(it item, f field) (any, *faultText) {
	result, bad := parse(it, f)
	target, _ := f.ref()
	if bad == nil && target != "" && !slices.Contains(l.entries[target], it.text) && !l.explained[target] {
		return nil, &faultText{it.shown + " is not defined under " + target, l.suggestEntry(it.text, target)}
	}
	return result, bad
}

func (l *loader) refuseMissing(v *value) {
	place, written := l.places[v.key]
	switch {
	case place.Variable != "":
		l.refuse(v.key, faultText{"is required", "set " + place.Variable + " in the environment or in .env"})
	case !v.isDefault:
		l.refuse(v.key, faultText{"is required, but empty", "give it, or the variable that it names, a value"})
	case written:
		l.refuse(v.key, faultText{"is required, but empty", "give it a value, in quotes if that starts with # or &"})
	default:
		l.refuse(v.key, faultText{"is required", "add it under " + cmp.Or(parentOf(v.key), "the top level")})
	}
}

// impliedEntry returns the entry of the map target that is meant when the setting at key names none.
func (l *loader) impliedEntry(target, key string) string {
	names := l.entries[target]
	if len(names) == 1 {
		return names[0]
	}
	for _, usual := range []string{"main", "default"} {
		if slices.Contains(names, usual) {
			return usual
		}
	}
	if !l.explained[target] && !l.isExplained(key) {
		l.refuse(key, faultText{"is required, since " + target + " has no entry named main or default", l.suggestEntry("", target)})
	}
	return ""
}

func (l *loader) suggestEntry(word, target string) string {
	if len(l.entries[target]) == 0 {
		return "define it under " + target
	}
	return suggest(word, l.entries[target])
}
