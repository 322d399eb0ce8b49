package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
)

// decode adds the defaults beneath the file and the environment, and has viper fill target,
// a pointer to a struct of the loader's root type.
func (l *loader) decode(target any) {
	l.declareSection(l.root, "")
	err := l.layers.Unmarshal(target, func(c *mapstructure.DecoderConfig) {
		c.DecodeHook = mapstructure.DecodeHookFuncValue(l.decodeHook)
		c.WeaklyTypedInput = false
		c.IgnoreUntaggedFields = true
	})
	if err != nil {
		l.refuse("", faultText{"cannot be decoded: " + err.Error(), "report this as a bug"})
	}
}

// declare records the field of every setting under key, and gives each its default. A setting
// without a default gets a blank one, so that decodeHook also sees the settings that nobody wrote.
func (l *loader) declare(f field, key string) {
	switch shapeOf(f.Type) {
	case leaf:
		l.fields[key] = f
		l.knownKeys = append(l.knownKeys, key)
		l.layers.SetDefault(key, defaultValue(key, f))
	case section:
		l.declareSection(f.Type, key)
	case namedEntries, numberedEntries:
		if len(l.entries[key]) == 0 && f.is("required") && !l.isExplained(key) {
			l.refuse(key, faultText{"has no entry", "add at least one"})
		}
		for _, name := range l.entries[key] {
			l.declare(f.entry(), join(key, name))
		}
	}
}

func (l *loader) declareSection(t reflect.Type, key string) {
	var unselected []field
	for _, f := range fields(t) {
		if f.selector() == "" || l.selects(join(key, f.selector()), f) {
			l.declare(f, join(key, f.key()))
		} else {
			unselected = append(unselected, f)
		}
	}
	for _, f := range fields(t) {
		if f.Tag.Get("defaults") != "" && l.selects(join(key, f.selector()), f) {
			l.applyDefaultsOf(f, key)
		}
	}
	for _, variant := range unselected {
		l.refuseKeysOf(variant, key)
	}
}

// applyDefaultsOf gives settings that all variants share the defaults in a variant's tag, such as `defaults:"streaming=false"`.
func (l *loader) applyDefaultsOf(variant field, sectionKey string) {
	for setting := range strings.FieldsSeq(variant.Tag.Get("defaults")) {
		name, text, _ := strings.Cut(setting, "=")
		key := join(sectionKey, name)
		f := l.fields[key]
		f.Tag = reflect.StructTag(`default:"`+text+`" `) + f.Tag // of two tags with one name, the first counts
		l.fields[key] = f
		l.layers.SetDefault(key, defaultValue(key, f))
	}
}

// selects reports whether the setting at selectorKey names the variant.
func (l *loader) selects(selectorKey string, variant field) bool {
	return l.resolve(l.layers.Get(selectorKey).(*value)) == variant.name()
}

// refuseKeysOf reports the keys written in a section that belong only to variant, which is not selected.
func (l *loader) refuseKeysOf(variant field, sectionKey string) {
	selector := variant.selector()
	for _, name := range keysOf(variant.Type) {
		key := join(sectionKey, name)
		l.knownKeys = append(l.knownKeys, key)
		if l.layers.IsSet(key) && !l.isDeclared(key) && !l.explained[join(sectionKey, selector)] {
			l.refuse(key, faultText{"applies only when " + selector + " is " + variant.name(), "remove it, or change " + selector})
		}
	}
}

// isDeclared reports whether key is a declared setting, or a section with one.
func (l *loader) isDeclared(key string) bool {
	for declared := range l.fields {
		if strings.HasPrefix(declared+".", key+".") {
			return true
		}
	}
	return false
}

// decodeHook prepares each value and section for mapstructure. It reports faults to the loader and
// returns none, because mapstructure drops a whole map entry on an error, which would hide its other faults.
func (l *loader) decodeHook(from, to reflect.Value) (any, error) {
	switch data := from.Interface().(type) {
	case *value:
		return l.resolve(data), nil
	case map[string]any:
		switch shapeOf(to.Type()) {
		case numberedEntries:
			return inIndexOrder(data), nil
		case section:
			return l.withSelectedVariant(data, to.Type()), nil
		case leaf, namedEntries:
		}
	}
	return from.Interface(), nil
}

// inIndexOrder makes a list of the entries that viper holds under their indexes. Viper replaces a
// real list whole, so a variable could not set one key of one entry.
func inIndexOrder(entries map[string]any) []any {
	var list []any
	for _, index := range slices.SortedFunc(maps.Keys(entries), compareIndexes) {
		list = append(list, entries[index])
	}
	return list
}

func compareIndexes(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// withSelectedVariant offers a section's keys to the selected variant of t, and to no other.
func (l *loader) withSelectedVariant(data map[string]any, t reflect.Type) map[string]any {
	result := maps.Clone(data)
	for _, f := range fields(t) {
		if selector, ok := data[f.selector()].(*value); ok && l.selects(selector.key, f) {
			result[f.name()] = data
		}
	}
	return result
}
