// Package skill reads folders in the Agent Skills format, and holds the tool that opens them.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	manifestName = "SKILL.md"
	// maxDepth is how far below one of the paths a skill may lie, as in a repository that groups them.
	maxDepth   = 4
	maxFolders = 5000
	maxSkills  = 500
)

// Config is the section skills.
type Config struct {
	// Paths are skills, or folders with skills below them. Of two skills with one name, the first counts.
	Paths []string `mapstructure:"paths" default:"./skills"`
}

// Skill is one folder with a SKILL.md.
type Skill struct {
	Name, Description string
	Folder            string // absolute, with links resolved
	// Unlisted is set by disable-model-invocation. The model reaches such a skill only where another refers to it.
	Unlisted bool
	body     string
}

// Library holds the skills that were found when it was loaded.
type Library struct {
	Skills []Skill // sorted by name
	// Warnings says what was skipped, and why.
	Warnings []string

	private []string
	seen    map[string]bool
}

// Load reads every skill that it can. It skips one whose folder holds any of the private paths, which are absolute.
func Load(config Config, private []string) Library {
	l := Library{private: private, seen: map[string]bool{}}
	for _, path := range config.Paths {
		l.search(path, 0)
	}
	slices.SortFunc(l.Skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return l
}

// Folders lists the skills' folders.
func (l Library) Folders() (folders []string) {
	for _, s := range l.Skills {
		folders = append(folders, s.Folder)
	}
	return folders
}

func (l *Library) search(path string, depth int) {
	if err := l.searchFolder(path, depth); err != nil {
		l.Warnings = append(l.Warnings, path+": "+errorCause(err))
	}
}

// searchFolder adds the skill at path, or else searches the folders below it. It follows links, because skills
// are often installed as links.
func (l *Library) searchFolder(path string, depth int) error {
	folder, err := filepath.Abs(path)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil || l.seen[folder] {
		return err
	}
	if info, err := os.Stat(folder); depth > 0 && err == nil && !info.IsDir() {
		return nil
	}
	l.seen[folder] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), manifestName) }) {
		return l.add(folder)
	}
	for _, e := range entries {
		switch {
		case depth == maxDepth || e.Type().IsRegular() || isHidden(e.Name()):
		case len(l.seen) >= maxFolders:
			return fmt.Errorf("the search for skills ends after %d folders", maxFolders)
		default:
			l.search(filepath.Join(path, e.Name()), depth+1)
		}
	}
	return nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

func (l *Library) add(folder string) error {
	for _, path := range l.private {
		if inside, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(inside) {
			return fmt.Errorf("it holds %s, which anyone who talks to the agent could then read", path)
		}
	}
	text, err := readText(folder, manifestName)
	if err != nil {
		return fmt.Errorf("%s: %s", manifestName, errorCause(err))
	}
	s, err := parse(text, folder)
	if err != nil {
		return fmt.Errorf("%s: %w", manifestName, err)
	}
	if earlier, taken := l.find(s.Name); taken {
		return fmt.Errorf("the skill in %s has the name %s already", earlier.Folder, s.Name)
	}
	if len(l.Skills) == maxSkills {
		return fmt.Errorf("there are %d skills already", maxSkills)
	}
	l.Skills = append(l.Skills, s)
	return nil
}

func (l Library) find(name string) (Skill, bool) {
	at := slices.IndexFunc(l.Skills, func(s Skill) bool { return s.Name == name })
	if at < 0 {
		return Skill{}, false
	}
	return l.Skills[at], true
}

// errorCause strips the system call and the path from an error.
func errorCause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return errorCause(pathErr.Err)
	}
	return err.Error()
}
