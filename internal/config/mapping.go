package config

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A pair is one key of a YAML mapping, with its value.
type pair struct {
	name  string
	value *yaml.Node
	at    Place
	// valueless is set if the key stood in braces without a value, as b does in {api_keys: a, b}.
	valueless bool
}

// label returns as much of the pair's name as a fault may show. A mistake in punctuation can turn a secret into a key.
func (p pair) label() string {
	name := p.name
	if end := strings.IndexAny(name, ":="); end >= 0 {
		name = name[:end+1] + "…"
	} else if p.valueless {
		return "…"
	}
	if len(name) > maxQuoted {
		return "…"
	}
	return strings.Trim(strconv.Quote(name), `"`)
}

// pairs lists a mapping's keys, then those that it merges in with << and does not set itself.
func (r *fileReader) pairs(n *yaml.Node, key string) []pair {
	var all, merged []pair
	lines := map[string]int{}
	for i := 0; i < len(n.Content) && r.nodes <= maxNodes; i += 2 {
		k := r.follow(n.Content[i])
		v := n.Content[i+1]
		p := pair{name: k.Value, value: v, at: Place{File: r.file, Line: k.Line}, valueless: n.Style == yaml.FlowStyle && isNull(v)}
		first, repeated := lines[p.name]
		switch {
		case k.Tag == "!!merge":
			merged = append(merged, r.mergedPairs(v, p.at, key)...)
		case repeated:
			r.report(p.at, join(key, p.label()), faultText{fmt.Sprintf("already set on line %d", first), "keep one, or join the two"})
		default:
			lines[p.name] = k.Line
			all = append(all, p)
		}
	}
	for _, p := range merged {
		if _, set := lines[p.name]; !set {
			lines[p.name] = p.at.Line
			all = append(all, p)
		}
	}
	return all
}

// mergedPairs lists the pairs that n, the value of a << key, brings in.
func (r *fileReader) mergedPairs(n *yaml.Node, at Place, key string) []pair {
	var all []pair
	n = r.follow(n)
	switch {
	case n.Kind == yaml.MappingNode:
		all = r.pairs(n, key)
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			all = append(all, r.mergedPairs(item, at, key)...)
		}
	case !isNull(n):
		r.report(at, key, faultText{"<< can merge only sections", "give it an alias, as in <<: *name"})
	}
	r.nodes += len(all)
	if r.nodes > maxNodes {
		return nil
	}
	return all
}

// follow returns n or, if n is an alias, its target. Past maxNodes it returns a null, which ends the reading.
func (r *fileReader) follow(n *yaml.Node) *yaml.Node {
	r.nodes++
	if r.nodes > maxNodes {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
