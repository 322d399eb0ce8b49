package slack

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const tableBlock = "table"

// tagOrPipe finds the pipes in a cell's markup, and the tags whose own pipes must stay.
var tagOrPipe = regexp.MustCompile(`<[^<>]*>|\|`)

// tableMarkup writes the rows of a table block as a Markdown table, with blank lines around it.
func tableMarkup(source json.RawMessage) string {
	var rows [][]block
	_ = json.Unmarshal(source, &rows) // a cell that cannot be decoded stays empty
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	if columns == 0 {
		return ""
	}
	var table strings.Builder
	for n, row := range rows {
		table.WriteString("\n|")
		for _, cell := range row {
			table.WriteString(" " + cellMarkup(cell) + " |")
		}
		if n == 0 { // the header decides how many columns a Markdown table has
			table.WriteString(strings.Repeat("  |", columns-len(row)) + "\n|" + strings.Repeat(" --- |", columns))
		}
	}
	return table.String() + "\n"
}

func cellMarkup(cell block) string {
	oneLine := strings.Join(strings.Fields(cell.markup()), " ")
	return tagOrPipe.ReplaceAllStringFunc(oneLine, func(match string) string {
		if match == "|" {
			return `\|`
		}
		return match
	})
}

func tablesAmong(blocks []block) []block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.Type != tableBlock })
}
