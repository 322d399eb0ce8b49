package telegram

import (
	"bytes"
	"strings"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"gatewayd/internal/markdown"
)

const (
	// maxCells limits a table's cells, counting those that its short rows omit.
	maxCells = 1 << 14
	// maxColumnWidth is the most that a cell is padded to. Wider lines wrap anyway.
	maxColumnWidth = 24
)

// boundedTables parses tables, but leaves one with more than maxCells cells as text.
// Such a table would cost far more to parse than its size suggests.
type boundedTables struct{}

func (boundedTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	columns := 0
	for line := range bytes.Lines(node.Lines().Value(reader.Source())) {
		columns = max(columns, bytes.Count(line, []byte("|")))
	}
	if columns*node.Lines().Len() <= maxCells {
		extension.NewTableParagraphTransformer().Transform(node, reader, pc)
	}
}

// table lays a table out for a fixed-width font, because Telegram has no table entity.
func (r *renderer) table(table *east.Table) string {
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		rows = append(rows, r.cells(row))
	}
	return strings.Join(markdown.Grid(rows, maxColumnWidth), "\n")
}

func (r *renderer) cells(row ast.Node) (cells []string) {
	for cell := row.FirstChild(); cell != nil && cell.Lines().Len() > 0; cell = cell.NextSibling() {
		content := renderer{source: r.source}
		content.inlines(cell, style{code: models.MessageEntityTypeCode})
		cells = append(cells, strings.ReplaceAll(content.out.String(), `\|`, "|"))
	}
	if excess := markdown.ExcessCells(row, r.source); excess != "" {
		cells = append(cells, excess)
	}
	return cells
}
