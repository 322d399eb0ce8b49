package repair

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const indentation = " \t"

var unescaper = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\"`, `"`)

// Edit repairs the replacement of oldText by newText in a text that does not hold oldText, but has exactly one passage
// that differs from it only in spaces, indentation, the form of punctuation, or a second round of escaping. It returns
// that passage, and newText with the file's own form wherever the model has only copied. Line endings come back as line feeds.
func Edit(text, oldText, newText string) (passage, replacement string, ok bool) {
	lineFeeds := strings.NewReplacer("\r\n", "\n")
	text = lineFeeds.Replace(text)
	oldText = lineFeeds.Replace(oldText)
	newText = lineFeeds.Replace(newText)
	if strings.TrimSpace(oldText) == "" || strings.Contains(text, oldText) {
		return "", "", false
	}
	start, end, ok := findPassage(text, oldText)
	if !ok && strings.Contains(oldText, `\`) && !strings.Contains(oldText+newText, "\n") {
		oldText = unescaper.Replace(oldText)
		newText = unescaper.Replace(newText)
		start, end, ok = findPassage(text, oldText)
	}
	if !ok {
		return "", "", false
	}
	passage = text[start:end]
	indents, ok := matchIndents(oldText, passage)
	if !ok {
		return "", "", false
	}
	oldText, _ = reindent(oldText, indents) // it has no indentation that indents lacks
	newText, ok = reindent(newText, indents)
	return passage, keepUnchangedEnds(passage, oldText, newText), ok
}

// PlainRune returns the ASCII form of a typographic quote, a dash or a full-width character, and any other character unchanged.
func PlainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’", r):
		return '\''
	case strings.ContainsRune("“”", r):
		return '"'
	case strings.ContainsRune("‐‑–—−", r):
		return '-'
	case width.LookupRune(r).Kind() == width.EastAsianFullwidth:
		return width.LookupRune(r).Narrow()
	}
	return r
}

// A char is a character in its plain form, with the offsets of the bytes that it stands for.
type char struct {
	plain      rune
	start, end int
}

// chars yields the characters by which texts are compared. Spaces count only between two ASCII letters or digits, and there as one.
func chars(text string) iter.Seq[char] {
	isWordPart := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	return func(yield func(char) bool) {
		var last char
		for at, r := range text {
			if r != '\n' && unicode.IsSpace(r) {
				continue
			}
			_, size := utf8.DecodeRuneInString(text[at:])
			next := char{plain: PlainRune(r), start: at, end: at + size}
			separatesWords := at > last.end && isWordPart(last.plain) && isWordPart(next.plain)
			if separatesWords && !yield(char{plain: ' ', start: last.end, end: at}) {
				return
			}
			if !yield(next) {
				return
			}
			last = next
		}
	}
}

func plainText(text string) string {
	var plain strings.Builder
	for c := range chars(text) {
		plain.WriteRune(c.plain)
	}
	return plain.String()
}

// findPassage returns the offsets of the one passage of text that looks like wanted.
func findPassage(text, wanted string) (start, end int, ok bool) {
	plain, plainWanted := plainText(text), plainText(wanted)
	first := strings.Index(plain, plainWanted)
	if first < 0 || strings.Contains(plain[first+1:], plainWanted) {
		return 0, 0, false
	}
	offset := 0
	for c := range chars(text) {
		if offset == first {
			start = c.start
		}
		offset += utf8.RuneLen(c.plain)
		if offset == first+len(plainWanted) {
			end = c.end
			break
		}
	}
	// Spaces at the ends of wanted stand for those beside the passage.
	if indentOf(wanted) != "" || (strings.Contains(wanted, "\n") && startsLine(text, start) && isShifted(wanted, text[start:end])) {
		start = len(strings.TrimRight(text[:start], indentation))
	}
	if strings.TrimRight(wanted, indentation) != wanted {
		end += len(indentOf(text[end:]))
	}
	return start, end, true
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, indentation))] }

func startsLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], indentation)
	return before == "" || strings.HasSuffix(before, "\n")
}

// isShifted reports whether any line is indented differently in the two texts.
func isShifted(written, passage string) bool {
	indents, ok := matchIndents(written, passage)
	return !ok || indents != nil
}

// matchIndents maps each indentation that the model wrote to the one that the file has. The
// map is nil if they are all the same. It reports false if one indentation stands for two.
func matchIndents(written, passage string) (map[string]string, bool) {
	indents := map[string]string{}
	shifted := false
	passageLines := strings.Split(passage, "\n")
	for i, line := range strings.Split(written, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		from, to := indentOf(line), indentOf(passageLines[i])
		if known, ok := indents[from]; ok && known != to {
			return nil, false
		}
		indents[from] = to
		shifted = shifted || from != to
	}
	if !shifted {
		return nil, true
	}
	return indents, true
}

// reindent gives text the file's indentation. A line that is deeper than any known indentation
// keeps the difference. It reports false if a line's indentation does not follow from those known.
func reindent(text string, indents map[string]string) (string, bool) {
	if indents == nil {
		return text, true
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		indent, ok := mapIndent(indentOf(line), indents)
		if !ok {
			return "", false
		}
		lines[i] = indent + strings.TrimLeft(line, indentation)
	}
	return strings.Join(lines, "\n"), true
}

func mapIndent(indent string, indents map[string]string) (string, bool) {
	for known := len(indent); known >= 0; known-- {
		if to, ok := indents[indent[:known]]; ok {
			mapped := to + indent[known:]
			mixed := strings.Contains(mapped, " ") && strings.Contains(mapped, "\t")
			return mapped, known == len(indent) || !mixed
		}
	}
	return "", false
}

// keepUnchangedEnds returns newText, but takes from the passage the start and the end that newText only copies from oldText.
func keepUnchangedEnds(passage, oldText, newText string) string {
	if oldText == newText {
		return passage
	}
	written, actual := slices.Collect(chars(oldText)), slices.Collect(chars(passage))
	var prefix, suffix int
	for prefix < min(len(oldText), len(newText)) && oldText[prefix] == newText[prefix] {
		prefix++
	}
	for prefix+suffix < min(len(oldText), len(newText)) && oldText[len(oldText)-1-suffix] == newText[len(newText)-1-suffix] {
		suffix++
	}

	var head, tail string
	from, to := 0, len(newText)
	for i, c := range written {
		if c.end <= prefix {
			head = passage[:actual[i].end]
			from = c.end
		} else if c.start >= len(oldText)-suffix {
			tail = passage[actual[i].start:]
			to -= len(oldText) - c.start
			break
		}
	}
	return head + newText[from:to] + tail
}
