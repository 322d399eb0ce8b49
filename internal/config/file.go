package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the work of reading a file, whose aliases can multiply what it holds.
const maxNodes = 100_000

// readFile hands the file's values to viper, reporting keys and shapes that the settings do not
// have. It returns false if the file is too broken for anything more to be checked.
func (l *loader) readFile() bool {
	text, bad := readText(l.file)
	if bad != nil {
		l.refuse("", *bad)
		return false
	}
	top, ok := l.parseYAML(text)
	if !ok || top == nil {
		return ok
	}
	if top.Kind != yaml.MappingNode && l.reportTypos(text) {
		return false
	}
	r := fileReader{loader: l}
	tree, ok := r.read(top, l.root, "").(map[string]any)
	if r.nodes > maxNodes {
		l.refuse("", faultText{fmt.Sprintf("holds more than %d values", maxNodes), "look for an alias that contains itself"})
		return false
	}
	if err := l.layers.MergeConfigMap(tree); err != nil {
		l.refuse("", faultText{"cannot be loaded: " + err.Error(), "check that this is the right file"})
		return false
	}
	return ok
}

// A fileReader follows the YAML nodes and the settings' types side by side.
type fileReader struct {
	*loader
	nodes int // visited so far
}

// read returns n as viper holds it: a *value, a map of further results, or nil if n is null or faulty.
func (r *fileReader) read(n *yaml.Node, t reflect.Type, key string) any {
	n = r.follow(n)
	switch s := shapeOf(t); {
	case n.Tag != "" && !strings.HasPrefix(n.Tag, "!!"):
		r.refuse(key, faultText{"YAML reads a value that starts with ! as a tag", "put it in quotes"})
	case isNull(n):
	case s == leaf:
		return r.readValue(n, key)
	case n.Value == "" && len(n.Content) == 0:
		return map[string]any{}
	case s == section && n.Kind == yaml.MappingNode:
		return r.readSection(n, t, key)
	case s == namedEntries && n.Kind == yaml.MappingNode:
		return r.readNamedEntries(n, t.Elem(), key)
	case s == numberedEntries && n.Kind == yaml.SequenceNode:
		return r.readNumberedEntries(n, t.Elem(), key)
	case s == section:
		r.refuse(key, faultText{"must be a section of key: value lines", "its keys are " + strings.Join(keysOf(t), ", ")})
	case s == namedEntries:
		r.refuse(key, faultText{"must be a section of named entries", `start each entry with its name, such as "main:", and no dash`})
	default:
		r.refuse(key, faultText{"must be a list", `start each entry with "- "`})
	}
	return nil
}

func (r *fileReader) readValue(n *yaml.Node, key string) any {
	if n.Kind == yaml.ScalarNode {
		return &value{key: key, texts: []string{n.Value}, expandable: true}
	}
	if n.Kind == yaml.MappingNode {
		r.refuse(key, faultText{"is a section where a value is due", "check the indentation below it, and quote a value that starts with {"})
		return nil
	}
	v := &value{key: key, isList: true, expandable: true}
	for _, item := range n.Content {
		item = r.follow(item)
		if item.Kind != yaml.ScalarNode || !strings.HasPrefix(item.ShortTag(), "!!") {
			r.refuse(key, faultText{"an item of the list is not plain text", "put each item in quotes"})
			return nil
		}
		if !isNull(item) {
			v.texts = append(v.texts, item.Value)
		}
	}
	return v
}

func (r *fileReader) readSection(n *yaml.Node, t reflect.Type, key string) map[string]any {
	tree := map[string]any{}
	known := keyedFields(t)
	for _, p := range r.pairs(n, key) {
		i := slices.IndexFunc(known, func(f field) bool { return f.key() == p.name })
		if i < 0 {
			r.reportUnknownKey(p, keysOf(t), key)
			continue
		}
		r.readInto(tree, p, known[i].Type, key)
	}
	return tree
}

func (r *fileReader) reportUnknownKey(p pair, keys []string, parent string) {
	fix := suggest(p.name, keys)
	if first, rest, dotted := strings.Cut(p.name, "."); dotted && slices.Contains(keys, first) {
		fix = fmt.Sprintf("write %s on its own line, indented under %s:", rest, first)
	} else if meant := nearest(p.name, keys); meant != "" {
		r.explained[join(parent, meant)] = true
	}
	r.report(p.at, join(parent, p.label()), faultText{"unknown key", fix})
}

func (r *fileReader) readNamedEntries(n *yaml.Node, entry reflect.Type, key string) map[string]any {
	tree := map[string]any{}
	for _, p := range r.pairs(n, key) {
		if !isName(p.name) {
			r.explained[key] = true
			r.report(p.at, join(key, p.label()), badName(p.name))
			continue
		}
		r.entries[key] = append(r.entries[key], p.name)
		r.readInto(tree, p, entry, key)
	}
	return tree
}

func (r *fileReader) readNumberedEntries(n *yaml.Node, entry reflect.Type, key string) map[string]any {
	tree := map[string]any{}
	for _, item := range n.Content {
		if isNull(r.follow(item)) {
			continue
		}
		index := strconv.Itoa(len(r.entries[key]))
		r.entries[key] = append(r.entries[key], index)
		r.readInto(tree, pair{name: index, value: item, at: Place{File: r.file, Line: item.Line}}, entry, key)
	}
	return tree
}

// readInto adds p to tree, the section at parent. It leaves a null out, since viper would let that hide the defaults beneath it.
func (r *fileReader) readInto(tree map[string]any, p pair, t reflect.Type, parent string) {
	key := join(parent, p.name)
	r.places[key] = p.at
	if result := r.read(p.value, t, key); result != nil {
		tree[p.name] = result
	}
}

// isName reports whether name may name an entry. Such a name has no capital and no dot, so viper leaves it as it is.
func isName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func badName(name string) faultText {
	if lower := strings.ToLower(name); isName(lower) {
		return faultText{"not a valid name", "write it in lower case: " + lower}
	}
	return faultText{"not a valid name", "use only a-z, 0-9, _ and -"}
}
