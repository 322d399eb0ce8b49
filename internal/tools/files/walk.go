package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// maxVisited bounds the entries that one listing or search looks at.
const maxVisited = 100_000

// errLimitReached ends a walk that has found as much as can be shown.
var errLimitReached = errors.New("the limit is reached")

// A walk visits the contents of a folder, breadth first and in name order, without following links.
type walk struct {
	dir       workspace.Dir
	recursive bool
	glob      string // if set, only names that match are visited
	skipped   int    // entries that could not be read
}

func (w *walk) run(ctx context.Context, top string, visit func(name string, entry fs.DirEntry) error) error {
	// Models write **/*.go for what *.go means here.
	glob := strings.TrimPrefix(w.glob, "**/")
	if _, err := path.Match(glob, ""); err != nil || strings.Contains(glob, "/") {
		return fmt.Errorf("the glob %q is not a pattern for a file's name, such as *.csv; folders belong in path", w.glob)
	}
	visited := 0
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		entries, err := w.dir.ReadDir(queue[0])
		if err != nil && queue[0] == top {
			return err
		}
		if err != nil {
			w.skipped++
		}
		for _, entry := range entries {
			visited++
			if visited > maxVisited {
				return errLimitReached
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			name := path.Join(queue[0], entry.Name())
			if w.recursive && entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				queue = append(queue, name)
			}
			if matches, _ := path.Match(glob, entry.Name()); matches || glob == "" {
				if err := visit(name, entry); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// report returns the result of a walk that found the given lines and ended with err. It shows ifEmpty when there are no lines.
func (w *walk) report(lines []string, ifEmpty string, err error) (tools.Result, error) {
	if len(lines) == 0 {
		lines = []string{ifEmpty}
	}
	if w.skipped > 0 {
		lines = append(lines, fmt.Sprintf("[Skipped %d that are binary, too large or unreadable.]", w.skipped))
	}
	if errors.Is(err, errLimitReached) {
		lines = append(lines, "[Stopped at the limit. Narrow the path or the pattern to see the rest.]")
		err = nil
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, err
}
