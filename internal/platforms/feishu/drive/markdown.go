package drive

import (
	"regexp"
	"slices"
	"strings"
)

// paragraphs joins the texts that are not blank.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), "\n\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func heading(level int, text string) string {
	if oneLine(text) == "" {
		return ""
	}
	return strings.Repeat("#", min(level, 6)) + " " + oneLine(text)
}

var blockMarker = regexp.MustCompile("(?m)^ *(#|\\||```|~~~)")

// asParagraph keeps a line of text from passing for a heading, a table's row or a code fence.
func asParagraph(text string) string {
	return blockMarker.ReplaceAllString(strings.TrimSpace(text), `\$1`)
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "> " + strings.ReplaceAll(text, "\n", "\n> ")
}

// placeholder stands in for something that has no text.
func placeholder(what, detail string) string {
	if detail == "" {
		return "[" + what + "]"
	}
	return "[" + what + ": " + oneLine(detail) + "]"
}

var linkEscaper = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20")

func hyperlink(text, address string) string {
	if address == "" || text == address || "mailto:"+text == address {
		return text
	}
	if text == "" {
		return address
	}
	return "[" + text + "](" + linkEscaper.Replace(address) + ")"
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\r", "", "\n\n", "<br>", "\n", "<br>")

// MarkdownTable lays out rows, of which the first is the header. Short rows are padded.
func MarkdownTable(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if width == 0 {
		return ""
	}
	var out strings.Builder
	for i, row := range rows {
		out.WriteString("|")
		for _, cell := range row {
			out.WriteString(" " + cellEscaper.Replace(strings.TrimSpace(cell)) + " |")
		}
		out.WriteString(strings.Repeat("  |", width-len(row)) + "\n")
		if i == 0 {
			out.WriteString("|" + strings.Repeat(" --- |", width) + "\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}
