package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An item is one value of a setting, expanded and ready to be read.
type item struct {
	text string
	// shown is how a fault may speak of it.
	shown string
}

// assign sets dst to v. It returns false, leaving dst alone, if v is empty or faulty.
func (l *loader) assign(dst reflect.Value, f field, key string, v *value) bool {
	isList := dst.Kind() == reflect.Slice
	if v.list && !isList {
		l.refuse(key, problem{"is a list where one value is due", "give one value, in quotes if it starts with ["})
		return false
	}
	items, ok := l.items(v, f, key, isList && !v.list)
	if !isList {
		return ok && len(items) == 1 && l.assignItem(dst, f, key, items[0])
	}
	list := reflect.MakeSlice(f.Type, len(items), len(items))
	for i, it := range items {
		ok = l.assignItem(list.Index(i), f, key, it) && ok
	}
	if ok {
		dst.Set(list)
	}
	return ok
}

// items expands, splits and trims what was written, and drops what is then empty.
func (l *loader) items(v *value, f field, key string, split bool) (items []item, ok bool) {
	ok = true
	for _, written := range v.texts {
		text, inserted, p := written, []insertion(nil), (*problem)(nil)
		if v.expandable {
			text, inserted, p = l.expand(written, f.is("secret"))
		}
		parts := []string{text}
		if p == nil && split {
			parts, p = splitList(text, f.is("verbatim"))
		} else if v.list && !f.is("verbatim") {
			parts = strings.Split(text, "，") // YAML takes [a，b] for one item
		}
		if p != nil {
			l.refuse(key, *p)
			ok = false
			continue
		}
		for _, part := range parts {
			if !f.is("verbatim") {
				part = trim(part)
			}
			if part != "" || v.list && f.is("verbatim") {
				l.secrets = append(l.secrets, secretsOf(f, part, inserted)...)
				items = append(items, item{part, describe(f, part, written, len(inserted) > 0)})
			}
		}
	}
	return items, ok
}

// describe shows an expanded value as it was written, since any variable or file may hold a secret.
func describe(f field, text, written string, expanded bool) string {
	switch {
	case f.is("secret"):
		return "the value"
	case expanded && strings.HasPrefix(quote(written), `"`):
		return "the value of " + quote(written)
	case expanded:
		return "the value"
	}
	return quote(text)
}

// splitList reads a list that was given as one string: ["a", "b"] or, unless verbatim, a, b.
func splitList(text string, verbatim bool) ([]string, *problem) {
	if t := trim(text); strings.HasPrefix(t, "[") && strings.HasSuffix(t, "]") {
		var parts []string
		if yaml.Unmarshal([]byte(t), &parts) != nil {
			return nil, &problem{"the list in brackets cannot be read", `quote each item, as in ["a", "b"]`}
		}
		return parts, nil
	}
	if verbatim {
		return []string{text}, nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",，、;；\n", r) }), nil
}

func (l *loader) assignItem(dst reflect.Value, f field, key string, it item) bool {
	t := dst.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	parsed, p := parse(it, t, f)
	target, _, _ := strings.Cut(f.Tag.Get("ref"), ",")
	if p == nil && target != "" && !slices.Contains(l.entries[target], it.text) && !l.explained[target] {
		p = &problem{it.shown + " is not defined under " + target, l.chooseEntry(it.text, target)}
	}
	if p != nil {
		l.refuse(key, *p)
		return false
	}
	if dst.Kind() == reflect.Pointer {
		dst.Set(reflect.New(t))
		dst = dst.Elem()
	}
	dst.Set(reflect.ValueOf(parsed).Convert(t))
	return true
}
