package skill

import (
	"path/filepath"
	"strings"
)

// resolve finds the loaded skill that holds a file to which the skill from refers, and the file's name within it.
func (l Library) resolve(from Skill, file string) (owner Skill, name string, found bool) {
	path := filepath.Clean(file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(from.Folder, path)
	}
	for _, s := range append([]Skill{from}, l.Skills...) {
		if name, err := filepath.Rel(s.Folder, path); err == nil && filepath.IsLocal(name) {
			return s, name, true
		}
	}
	return l.resolveSibling(file)
}

// resolveSibling reads ../other/file as a file of the skill named other, wherever that lies. Skills that are
// installed as links are not side by side, and a reference in a subfolder starts with more than one "..".
func (l Library) resolveSibling(file string) (owner Skill, name string, found bool) {
	path := filepath.ToSlash(filepath.Clean(file))
	if !strings.HasPrefix(path, "../") {
		return Skill{}, "", false
	}
	for strings.HasPrefix(path, "../") {
		path = strings.TrimPrefix(path, "../")
	}
	sibling, rest, _ := strings.Cut(path, "/")
	for _, s := range l.Skills {
		if s.Name == sibling || filepath.Base(s.Folder) == sibling {
			return s, filepath.Clean(rest), true
		}
	}
	return Skill{}, "", false
}

// mentions reports whether a skill's instructions name another skill.
func (s Skill) mentions(other Skill) bool {
	return strings.Contains(s.body, other.Name) || strings.Contains(s.body, filepath.Base(other.Folder))
}
