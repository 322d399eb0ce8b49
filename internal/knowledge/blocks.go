package knowledge

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
)

const maxLevel = 6

type blockKind int

const (
	proseBlock blockKind = iota
	headingBlock
	tableBlock
	codeBlock
	pageBlock // the mark with which package documents starts a page
)

type block struct {
	kind   blockKind
	text   string
	number int // a heading's level, or a page's number
}

var (
	headingLine   = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(.*?)(?:[ \t]+#+)?[ \t]*$`)
	underline     = regexp.MustCompile(`^(?:={3,}|-{3,})[ \t]*$`)
	pageLine      = regexp.MustCompile(`^\[Page (\d{1,9})\]$`)
	fenceLine     = regexp.MustCompile("^[ \t]*(?:(`{3,})[^`]*|(~{3,})[^~]*)$")
	delimiterLine = regexp.MustCompile(`^[ \t:|-]*(?:-[ \t:]*\||\|[ \t:]*-)[ \t:|-]*$`)
	frontMatter   = regexp.MustCompile(`^---\n((?:[\w-]+:.*\n)(?:.+\n)*?)---\n`)
)

// blocks yields the top-level blocks of Markdown. It goes by lines and builds no
// tree, because a parser would need gigabytes for the largest documents.
func blocks(markdown string) iter.Seq[block] {
	return func(yield func(block) bool) {
		rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(markdown)
		if found := frontMatter.FindStringSubmatch(rest); found != nil {
			rest = found[1] + "\n" + rest[len(found[0]):] // as plain text, since its last line would make a heading
		}
		for rest != "" {
			b, size := nextBlock(rest)
			rest = rest[min(size, len(rest)):]
			if (b.kind == pageBlock || strings.TrimSpace(b.text) != "") && !yield(b) {
				return
			}
		}
	}
}

// nextBlock returns the block at the start of text, and how many bytes it takes with its last line break.
func nextBlock(text string) (block, int) {
	line, rest, _ := strings.Cut(text, "\n")
	second, _, _ := strings.Cut(rest, "\n")
	if isBlank(line) || underline.MatchString(line) {
		return block{}, len(line) + 1
	}
	if found := headingLine.FindStringSubmatch(line); found != nil {
		return block{kind: headingBlock, text: found[2], number: len(found[1])}, len(line) + 1
	}
	if found := pageLine.FindStringSubmatch(line); found != nil {
		page, _ := strconv.Atoi(found[1]) // the pattern admits only a number
		return block{kind: pageBlock, number: page}, len(line) + 1
	}
	if found := fenceLine.FindStringSubmatch(line); found != nil {
		fence := found[1] + found[2]
		return takeThrough(codeBlock, text, len(line), func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), fence) })
	}
	switch {
	case strings.HasPrefix(line, "<table") && strings.Contains(line, "</table>"):
		return block{kind: codeBlock, text: line}, len(line) + 1
	case strings.HasPrefix(line, "<table"):
		return takeThrough(codeBlock, text, len(line), func(line string) bool { return strings.Contains(line, "</table>") })
	case startsTable(line, second):
		return takeUntil(tableBlock, text, func(line, _ string) bool { return !strings.Contains(line, "|") })
	case underline.MatchString(second):
		level := 1
		if second[0] == '-' {
			level = 2
		}
		return block{kind: headingBlock, text: strings.TrimSpace(line), number: level}, len(line) + len(second) + 2
	}
	return takeUntil(proseBlock, text, endsProse)
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func startsTable(line, next string) bool {
	return strings.Contains(line, "|") && delimiterLine.MatchString(next)
}

func endsProse(line, next string) bool {
	return isBlank(line) || headingLine.MatchString(line) || pageLine.MatchString(line) || fenceLine.MatchString(line) || startsTable(line, next)
}

// takeUntil returns the first line of text, and those after it that come before one for which ends is true.
func takeUntil(kind blockKind, text string, ends func(line, next string) bool) (block, int) {
	first, rest, _ := strings.Cut(text, "\n")
	size := len(first)
	for rest != "" {
		line, after, _ := strings.Cut(rest, "\n")
		next, _, _ := strings.Cut(after, "\n")
		if ends(line, next) {
			break
		}
		size += 1 + len(line)
		rest = after
	}
	return block{kind: kind, text: text[:size]}, size + 1
}

// takeThrough returns the first size bytes of text, which are a line, and the lines after it up to one for which closes is true.
func takeThrough(kind blockKind, text string, size int, closes func(line string) bool) (block, int) {
	for size < len(text) {
		line, _, _ := strings.Cut(text[size+1:], "\n")
		size += 1 + len(line)
		if closes(line) {
			break
		}
	}
	return block{kind: kind, text: text[:size]}, size + 1
}
