package approvals

import (
	"fmt"
	"strings"
	"unicode"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools"
)

// maxTitle is how many characters of a description's title a card shows.
const maxTitle = 100

// renderFields returns a description's fields as Markdown in which every value is only text.
// A value of several lines is quoted, so that none of its lines can pass for another field.
func renderFields(d tools.Description) string {
	var paragraphs []string
	for _, field := range d.Fields {
		label := "**" + markdown.Escape(field.Label) + "**"
		value := showInvisible(strings.TrimSpace(strings.ReplaceAll(field.Value, "\r\n", "\n")))
		lines := strings.Split(value, "\n")
		if len(lines) == 1 {
			paragraphs = append(paragraphs, label+": "+markdown.Escape(value))
			continue
		}
		for i, line := range lines {
			lines[i] = "> " + markdown.Escape(line)
		}
		paragraphs = append(paragraphs, label+":\n"+strings.Join(lines, "  \n"))
	}
	return i18n.Paragraphs(paragraphs...)
}

// showInvisible spells out the characters that would be invisible or would reorder
// the text. It keeps white space, and the joiner of which many emoji are made.
func showInvisible(text string) string {
	const zeroWidthJoiner = '\u200d'
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' || r == zeroWidthJoiner {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "[%U]", r)
		}
	}
	return out.String()
}
