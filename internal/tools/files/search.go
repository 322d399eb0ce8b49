package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

const (
	maxMatches     = 200
	maxSearchBytes = 100 << 20 // bytes of one file
	maxPattern     = 4 << 10
	maxExcerpt     = 400
)

type searchArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression (RE2), matched against each line."`
	Path       string `json:"path,omitempty" jsonschema:"A file or folder, relative to the workspace. Default: the workspace."`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files whose name matches, such as *.csv."`
	IgnoreCase bool   `json:"ignore_case,omitempty" jsonschema:"Match upper and lower case alike."`
}

func (a searchArgs) path() string { return a.Path }

// Search returns the tool search_files.
func Search() tools.Tool {
	return newTool(tools.Spec{
		Name: "search_files",
		Description: "Search the text files of the workspace. Gives path:line:text for each matching line. " +
			"A folder whose name starts with a dot is searched only if path names it.",
		Traits: tools.Traits{ReadOnly: true, Idempotent: true},
	}, "search", search)
}

type searcher struct {
	walk
	pattern *regexp.Regexp
	matches []string
}

func search(ctx context.Context, dir workspace.Dir, top string, args searchArgs) (tools.Result, error) {
	pattern, err := compilePattern(args)
	if err != nil {
		return tools.Result{}, err
	}
	s := searcher{walk: walk{dir: dir, recursive: true, glob: args.Glob}, pattern: pattern}
	if info, statErr := dir.Stat(top); statErr == nil && !info.IsDir() {
		err = s.searchFile(ctx, top)
	} else {
		err = s.run(ctx, top, func(name string, entry fs.DirEntry) error { return s.searchEntry(ctx, name, entry) })
	}
	return s.report(s.matches, "[No matches.]", err)
}

func compilePattern(args searchArgs) (*regexp.Regexp, error) {
	if args.Pattern == "" || len(args.Pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern must have 1 to %d bytes", maxPattern)
	}
	if args.IgnoreCase {
		return regexp.Compile("(?i)" + args.Pattern)
	}
	return regexp.Compile(args.Pattern)
}

// searchEntry searches one file of a folder. A file that cannot be searched is counted as skipped, and is no error.
func (s *searcher) searchEntry(ctx context.Context, name string, entry fs.DirEntry) error {
	if !entry.Type().IsRegular() {
		return nil
	}
	err := s.searchFile(ctx, name)
	if errors.Is(err, errLimitReached) {
		return err
	}
	if err != nil {
		s.skipped++
	}
	return ctx.Err()
}

func (s *searcher) searchFile(ctx context.Context, name string) error {
	file, info, err := s.dir.OpenRegular(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > maxSearchBytes {
		return fmt.Errorf("it is larger than %d MB", maxSearchBytes>>20)
	}
	lines, err := scanLines(file)
	if err != nil {
		return err
	}
	for number := 1; lines.Scan(); number++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		line := strings.TrimRight(lines.Text(), "\r\n")
		if at := s.pattern.FindStringIndex(line); at != nil {
			if len(s.matches) == maxMatches {
				return errLimitReached
			}
			s.matches = append(s.matches, fmt.Sprintf("%s:%d:%s", name, number, excerpt(line, at[0])))
		}
	}
	return lines.Err()
}

// excerpt shortens a long line to the part around an offset.
func excerpt(line string, at int) string {
	if len(line) <= maxExcerpt {
		return line
	}
	start := max(0, at-maxExcerpt/4)
	end := min(len(line), start+maxExcerpt)
	text := strings.ToValidUTF8(line[start:end], "")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
