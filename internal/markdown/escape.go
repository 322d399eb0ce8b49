package markdown

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// Escape returns Markdown that renders as exactly text, with its line breaks and
// spaces. It contains no "<", so no platform finds a tag in it.
func Escape(text string) string {
	var out strings.Builder
	for i, r := range text {
		_, width := utf8.DecodeRuneInString(text[i:])
		before, after := text[:i], text[i+width:]
		first := before == "" || before[len(before)-1] == '\n'
		last := after == "" || after[0] == '\n'
		atLineEdge := first || last
		strippedSpace := atLineEdge && unicode.IsSpace(r) && r != '\u0085'
		switch {
		case r == '\n' && before != "" && !last:
			out.WriteString("  \n")
		case r == '<', r == '\n', r == '\r', strippedSpace:
			fmt.Fprintf(&out, "&#%d;", r)
		case isMarkup(before, r, after):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isMarkup reports whether Markdown could read r as markup between before and after.
func isMarkup(before string, r rune, after string) bool {
	first := before == "" || before[len(before)-1] == '\n'
	switch r {
	case '-', '+', '=', '>', '(':
		return first
	case '.', ')': // a list's number, or an address that would become a link
		numbered := !first && util.IsNumeric(before[len(before)-1]) && (after == "" || util.IsSpace(after[0]))
		return numbered || strings.HasSuffix(before, "www")
	case ':':
		return first || strings.HasPrefix(after, "//")
	case '!':
		return after == ""
	default:
		return strings.ContainsRune("\\`*_[]~|#&@", r)
	}
}

// escapeStart escapes the first mark of line, so that the line cannot open a block.
func escapeStart(line string) string {
	rest := strings.TrimLeft(line, "0123456789"+space)
	if rest == "" {
		return line
	}
	return line[:len(line)-len(rest)] + `\` + rest
}

var escaped = regexp.MustCompile(`\\[[:punct:]]|&(?:#\d{1,7}|#[xX][[:xdigit:]]{1,6}|\w+);`)

// Unescape resolves the backslash escapes and entities of inline text.
func Unescape(text []byte) string {
	return escaped.ReplaceAllStringFunc(string(text), func(match string) string {
		switch {
		case match[0] == '\\':
			return match[1:]
		case match[1] == '#':
			return html.UnescapeString(match)
		default:
			return string(util.ResolveEntityNames([]byte(match)))
		}
	})
}

// CodeBlock fences code so that nothing in it, or in language, can break out.
func CodeBlock(language, code string) string {
	language = strings.Join(strings.Fields(strings.ReplaceAll(language, "`", "")), " ")
	if code != "" && !strings.HasSuffix(code, "\n") {
		code += "\n"
	}
	fence := lengthenFence("```", code)
	return fence + language + "\n" + code + fence
}

// lengthenFence returns fence, made long enough that text does not contain it.
func lengthenFence(fence, text string) string {
	longest, run := 0, 0
	for i := range len(text) {
		if text[i] == fence[0] {
			run++
		} else {
			run = 0
		}
		longest = max(longest, run)
	}
	if longest < len(fence) {
		return fence
	}
	return strings.Repeat(fence[:1], longest+1)
}

// CodeSpan returns code as inline code, whatever backticks it holds.
func CodeSpan(code string) string {
	fence := "`"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		code = " " + code + " "
	}
	return fence + code + fence
}
