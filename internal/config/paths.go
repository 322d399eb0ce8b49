package config

import (
	"maps"
	"path/filepath"
	"slices"
)

// PrivatePaths lists what no tool may read: the data directory, and every file that settings came from.
func (c *Config) PrivatePaths() []string {
	var paths []string
	for _, path := range append([]string{c.DataDir}, c.sources...) {
		paths = append(paths, realPath(path))
	}
	return paths
}

// validateWorkspaces refuses a shared workspace through which the file tools would reach a private path.
func (c *Config) validateWorkspaces(fault func(key, cause, fix string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		workspace := c.Agents[name].Workspace
		if workspace == "" {
			continue
		}
		for _, private := range c.PrivatePaths() {
			if inside, err := filepath.Rel(realPath(workspace), private); err == nil && filepath.IsLocal(inside) {
				fault("agents."+name+".workspace", "holds "+private+", which anyone who talks to the agent could then read",
					"give the agent a folder of its own")
				break
			}
		}
	}
}

// realPath returns the absolute form of path, with symbolic links resolved as far as the path exists.
func realPath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	if parent := filepath.Dir(absolute); parent != absolute {
		return filepath.Join(realPath(parent), filepath.Base(absolute))
	}
	return absolute
}
