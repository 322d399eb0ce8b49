package config

import (
	"maps"
	"path/filepath"
	"slices"

	"gatewayd/internal/workspace"
)

// validateKnowledge keeps the folders of knowledge bases apart from every workspace and from one another within a base.
// Otherwise an agent could write to a base or read past its limits, and people's files would be indexed for all to find.
func (c *Config) validateKnowledge(fault func(key, cause, fix string)) {
	const fix = "keep the documents in a folder of their own"
	for _, name := range slices.Sorted(maps.Keys(c.Knowledge)) {
		key := "knowledge." + name + ".paths"
		paths := c.Knowledge[name].Paths
		for i, path := range paths {
			if overlap(path, workspace.PrivateRoot(c.DataDir)) {
				fault(key, path+" overlaps the conversations' own files in data_dir", fix)
			}
			for _, agent := range slices.Sorted(maps.Keys(c.Agents)) {
				if shared := c.Agents[agent].Workspace; shared != "" && overlap(path, shared) {
					fault(key, path+" overlaps the workspace of agent "+agent, fix)
				}
			}
			if slices.ContainsFunc(paths[:i], func(earlier string) bool { return overlap(path, earlier) }) {
				fault(key, path+" overlaps another of the paths", "list only the outer folder")
			}
		}
	}
}

// overlap reports whether two folders are the same, or one is inside the other.
func overlap(a, b string) bool {
	holds := func(outer, inner string) bool {
		relative, err := filepath.Rel(realPath(outer), realPath(inner))
		return err == nil && filepath.IsLocal(relative)
	}
	return holds(a, b) || holds(b, a)
}
