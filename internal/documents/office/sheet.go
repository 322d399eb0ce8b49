package office

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/xuri/excelize/v2"
)

// maxCells bounds what is read of one sheet, counting the empty cells before the last one of each row.
const maxCells = 5_000_000

// A sheet holds the texts of a worksheet's cells.
type sheet struct {
	rows map[int][]string // by number, without the empty ones
	// end is the number of the first row that was not read.
	end int
	// notes follow the table.
	notes []string
}

// readCells reads a sheet's values as they are shown.
func readCells(workbook *excelize.File, name string) (*sheet, error) {
	iterator, err := workbook.Rows(name)
	if err != nil {
		return nil, err
	}
	defer iterator.Close()
	s := &sheet{rows: map[int][]string{}, end: excelize.TotalRows + 1}
	for number, cells := 1, 0; iterator.Next(); number++ {
		if cells > maxCells {
			s.end = number
			s.notes = append(s.notes, fmt.Sprintf("[The rows from %d on are left out: only %d cells of a sheet are read.]", number, maxCells))
			break
		}
		row, err := iterator.Columns()
		if err != nil {
			return nil, err
		}
		if len(row) > 0 {
			s.rows[number] = row
			cells += len(row)
		}
	}
	return s, iterator.Error()
}

func (s *sheet) cell(at position) string {
	if row := s.rows[at.row]; at.column <= len(row) {
		return row[at.column-1]
	}
	return ""
}

// set changes a cell, unless its row is among those that were left out.
func (s *sheet) set(at position, text string) {
	if at.row >= s.end {
		return
	}
	row := s.rows[at.row]
	row = append(row, make([]string, max(0, at.column-len(row)))...)
	row[at.column-1] = text
	s.rows[at.row] = row
}

// addDetails adds to the cells what a person sees in them beside their values.
func (s *sheet) addDetails(details sheetDetails, links relationships) {
	for at, formula := range details.uncalculated {
		if name, err := excelize.CoordinatesToCellName(at.column, at.row); err == nil {
			s.set(at, "["+name+"="+cmp.Or(formula, "(filled from another cell)")+"]")
		}
	}
	if len(details.uncalculated) > 0 {
		s.notes = append(s.notes, "[The file stores no value for the formulas in brackets. Opening and saving it in Excel calculates them.]")
	}
	for _, at := range details.struck {
		if text := s.cell(at); hasText(text) {
			s.set(at, struckThrough(text))
		}
	}
	for _, link := range details.rest.find("hyperlink") {
		if at, _, ok := parseRange(link.attr("ref")); ok && hasText(s.cell(at)) {
			s.set(at, hyperlink(s.cell(at), links.webLink(link.link("id"))))
		}
	}
	numbers := slices.Sorted(maps.Keys(s.rows))
	for _, merged := range details.rest.find("mergeCell") {
		if first, last, ok := parseRange(merged.attr("ref")); ok {
			from, _ := slices.BinarySearch(numbers, first.row+1)
			to, _ := slices.BinarySearch(numbers, last.row+1)
			s.continueCell(first, numbers[from:max(from, to)])
		}
	}
}

// continueCell repeats a merged cell in the rows that it reaches down into.
func (s *sheet) continueCell(top position, rows []int) {
	text := continuedText(s.cell(top))
	for _, row := range rows {
		s.set(position{row, top.column}, text)
	}
}

// addComments puts each comment in its cell, since the table does not show the cells' names.
func (s *sheet) addComments(comments *node) {
	for _, comment := range comments.find("comment") {
		if at, _, ok := parseRange(comment.attr("ref")); ok {
			s.set(at, s.cell(at)+" [Comment: "+oneLine(comment.textOf("t"))+"]")
		}
	}
}

func (s *sheet) table() string {
	rows := make([][]string, 0, len(s.rows))
	for _, number := range slices.Sorted(maps.Keys(s.rows)) {
		rows = append(rows, s.rows[number])
	}
	return table(rows)
}
