package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/text/width"
)

// ExcessCells returns the source of the cells that row has beyond the header's count.
// The parser drops those cells.
func ExcessCells(row ast.Node, source []byte) string {
	end := row.Pos()
	for cell := row.FirstChild(); cell != nil && cell.Lines().Len() > 0; cell = cell.NextSibling() {
		end = cell.Lines().At(0).Stop
	}
	return strings.Trim(restOfLine(source, end), "|"+space)
}

// Grid lays rows of cells out as lines for a fixed-width font. No cell is padded beyond widest columns.
func Grid(rows [][]string, widest int) []string {
	widths := map[int]int{}
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = min(max(widths[i], Width(cell)), widest)
		}
	}
	lines := make([]string, len(rows))
	for n, cells := range rows {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			padded[i] = cell + strings.Repeat(" ", max(widths[i]-Width(cell), 0))
		}
		lines[n] = strings.TrimRight(strings.Join(padded, " | "), " ")
	}
	return lines
}

// Width returns how many columns text takes in a fixed-width font.
func Width(text string) (columns int) {
	for _, r := range text {
		columns++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns++
		}
	}
	return columns
}
