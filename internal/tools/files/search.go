package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/filetext"
	"gatewayd/internal/workspace"
)

const (
	maxMatches     = 200
	maxSearchBytes = 100 << 20 // bytes of one file
	maxPattern     = 4 << 10
	maxExcerpt     = 400
	maxNotices     = 10
	// maxDecodingTime is how long one search of a folder may decode documents.
	maxDecodingTime = time.Minute
)

var errOutOfTime = errors.New("there was no time left to decode it")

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
		Description: "Search the text, PDF and Office files of the workspace. Gives path:line:text for each matching line. " +
			"A folder whose name starts with a dot is searched only if path names it.",
		Traits: tools.Traits{ReadOnly: true, Idempotent: true},
	}, "search", search)
}

type searcher struct {
	walk
	pattern *regexp.Regexp
	reader  tools.DocumentReader
	matches []string
	// notices name the files in which a match may have been missed, and say why.
	notices []string
	// postponed counts the documents that there was no time left to decode.
	postponed int
}

func search(ctx context.Context, scope tools.Scope, dir workspace.Dir, top string, args searchArgs) (tools.Result, error) {
	pattern, err := compilePattern(args)
	if err != nil {
		return tools.Result{}, err
	}
	s := searcher{walk: walk{dir: dir, recursive: true, glob: args.Glob}, pattern: pattern, reader: scope.Documents}
	if info, statErr := dir.Stat(top); statErr == nil && !info.IsDir() {
		err = s.searchFile(ctx, top)
	} else {
		err = s.searchFolder(ctx, top)
	}
	result, err := s.report(s.matches, "[No matches.]", err)
	if s.postponed > 0 {
		result.Text += fmt.Sprintf("\n[%d document(s) were not searched, since time ran out. Repeat the search to go on with them.]", s.postponed)
	}
	for _, notice := range s.notices {
		result.Text += "\n" + notice
	}
	return result, err
}

// searchFolder stops decoding after maxDecodingTime. What it has decoded is saved, so the next search gets further.
func (s *searcher) searchFolder(ctx context.Context, top string) error {
	if s.reader != nil {
		s.reader = readerWithDeadline{s.reader, time.Now().Add(maxDecodingTime)}
	}
	return s.run(ctx, top, func(name string, entry fs.DirEntry) error { return s.searchEntry(ctx, name, entry) })
}

// A readerWithDeadline starts to decode no document after its deadline. It lets one finish
// that it has begun, or else a slow document would stop every search at the same place.
type readerWithDeadline struct {
	tools.DocumentReader
	deadline time.Time
}

func (r readerWithDeadline) Read(ctx context.Context, file *os.File) (documents.Document, error) {
	if time.Now().After(r.deadline) {
		return documents.Document{}, errOutOfTime
	}
	return r.DocumentReader.Read(ctx, file)
}

func (s *searcher) addNotice(format string, args ...any) {
	if len(s.notices) < maxNotices {
		s.notices = append(s.notices, fmt.Sprintf(format, args...))
	} else if len(s.notices) == maxNotices {
		s.notices = append(s.notices, "[Further notices like these are left out.]")
	}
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
	switch {
	case errors.Is(err, errOutOfTime):
		s.postponed++
	case documents.IsVerdict(err):
		s.addNotice("[%s was not searched: %v.]", name, err)
	case err != nil:
		s.skipped++
	}
	return ctx.Err()
}

func (s *searcher) searchFile(ctx context.Context, name string) error {
	text, err := filetext.Open(ctx, s.dir, name, filetext.Options{Documents: s.reader})
	if err != nil {
		return err
	}
	defer text.Close()
	if !text.IsDocument() && text.Size > maxSearchBytes {
		return fmt.Errorf("it is larger than %d MB", maxSearchBytes>>20)
	}
	if text.Assumed != "" {
		s.addNotice("[%s is not Unicode, and was assumed to be %s.]", name, text.Assumed)
	}
	if text.Scans() > 0 {
		s.addNotice("[%s has %d scanned page(s), which cannot be searched. read_file shows them.]", name, text.Scans())
	}
	for line, err := range text.Lines(ctx) {
		if err != nil {
			return err
		}
		content := strings.TrimRight(line.Text, "\r\n")
		at := s.pattern.FindStringIndex(content)
		if at == nil {
			continue
		}
		if len(s.matches) == maxMatches {
			return errLimitReached
		}
		var page string
		if line.Page > 0 && !line.StartsPage {
			page = fmt.Sprintf("[Page %d] ", line.Page)
		}
		s.matches = append(s.matches, fmt.Sprintf("%s:%d:%s%s", name, line.Number, page, excerpt(content, at[0])))
	}
	return nil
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
