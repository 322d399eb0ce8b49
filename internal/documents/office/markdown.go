package office

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// MaxOutput bounds the Markdown of one file, in bytes.
const MaxOutput = 16 << 20

const (
	// maxColumns bounds a span of cells, and the columns of a chart. Word itself allows 63.
	maxColumns = 256
	// maxRepeated is the longest text of a merged cell that each of its rows repeats, in bytes.
	maxRepeated = 300
)

var errOutputFull = errors.New("the output is full")

// output collects blocks of Markdown, up to [MaxOutput].
type output struct{ text strings.Builder }

func (o *output) String() string { return o.text.String() }

// add appends the blocks that are not empty. It returns errOutputFull once one does not fit.
func (o *output) add(blocks ...string) error {
	for _, block := range blocks {
		if strings.TrimSpace(block) == "" {
			continue
		}
		if o.text.Len() > 0 {
			o.text.WriteString("\n")
		}
		room := max(0, MaxOutput-o.text.Len())
		if len(block) > room {
			o.text.WriteString(strings.ToValidUTF8(block[:room], ""))
			fmt.Fprintf(&o.text, "\n\n[The rest is left out: only the first %d MB of text are read.]\n", MaxOutput>>20)
			return errOutputFull
		}
		o.text.WriteString(block + "\n")
	}
	return nil
}

func heading(level int, text string) string {
	return strings.Repeat("#", min(level, 6)) + " " + oneLine(text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// paragraph keeps a line of text from passing for a heading, a table's row or a code fence.
func paragraph(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if strings.IndexAny(line, "#|") == 0 || strings.HasPrefix(line, "```") {
			line = `\` + line
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

func listItem(level int, label, text string) string {
	return strings.Repeat("  ", level) + paragraph(label+" "+strings.TrimSpace(text))
}

var linkEscaper = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20")

func hyperlink(text, address string) string {
	if address == "" || strings.TrimSpace(text) == "" || strings.TrimSpace(text) == strings.TrimPrefix(address, "mailto:") {
		return text
	}
	return "[" + text + "](" + linkEscaper.Replace(address) + ")"
}

// struckThrough marks text that its author has crossed out.
func struckThrough(text string) string {
	if !hasText(text) {
		return text
	}
	return "~~" + text + "~~"
}

// joinRuns joins the rendered runs of a paragraph. Neighbours that are both struck through share one pair of marks.
func joinRuns(runs []*node, render func(*node) string, isStruck func(*node) bool) string {
	var text, struck strings.Builder
	for _, n := range runs {
		rendered := render(n)
		if isStruck(n) || rendered == "" {
			struck.WriteString(rendered)
			continue
		}
		text.WriteString(struckThrough(struck.String()) + rendered)
		struck.Reset()
	}
	return text.String() + struckThrough(struck.String())
}

// picture stands in for a picture, with its author's description if it has one.
func picture(description string) string {
	description = oneLine(description)
	if description != "" {
		return "[Picture: " + description + "]"
	}
	return "[Picture]"
}

// continuedCell returns the text for a row that a merged cell reaches down into, so that the row can be read alone.
func continuedCell(rows [][]string, column int) string {
	if len(rows) == 0 || column >= len(rows[len(rows)-1]) {
		return ""
	}
	return continuedText(rows[len(rows)-1][column])
}

// continuedText repeats a merged cell's text, unless it is long, or is a number that would then be counted twice.
func continuedText(text string) string {
	isNumber := strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
	if isNumber || len(text) > maxRepeated {
		return "(as above)"
	}
	return text
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

// table writes rows as a table whose first row is the header. It leaves out the rows and columns that are empty.
func table(rows [][]string) string {
	rows = slices.DeleteFunc(rows, func(row []string) bool { return !slices.ContainsFunc(row, hasText) })
	columns := usedColumns(rows)
	var text strings.Builder
	for i, row := range rows {
		if text.Len() > MaxOutput { // the output cuts it short in any case
			break
		}
		for _, column := range columns {
			text.WriteString("| ")
			if column < len(row) && hasText(row[column]) {
				text.WriteString(cellEscaper.Replace(strings.TrimSpace(row[column])) + " ")
			}
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("| --- ", len(columns)) + "|\n")
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

func usedColumns(rows [][]string) []int {
	used := map[int]bool{}
	for _, row := range rows {
		for column, cell := range row {
			if hasText(cell) {
				used[column] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}
