package office

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A position is a cell's row and column, both counted from 1.
type position struct{ row, column int }

// parseRange returns the corners of a range such as A1:B2, or of a single cell.
func parseRange(reference string) (first, last position, ok bool) {
	from, to, isRange := strings.Cut(reference, ":")
	if !isRange {
		to = from
	}
	var fromErr, toErr error
	first.column, first.row, fromErr = excelize.CellNameToCoordinates(from)
	last.column, last.row, toErr = excelize.CellNameToCoordinates(to)
	return first, last, fromErr == nil && toErr == nil
}

// sheetDetails is what a sheet's part holds beside the values that the library gives.
type sheetDetails struct {
	// uncalculated has the formulas that store no value, as in a file that a script wrote.
	uncalculated map[position]string
	struck       []position
	// rest is the part without its rows. It lists the merged cells and the hyperlinks.
	rest *node
}

func (r *workbookReader) readDetails(part string) (sheetDetails, error) {
	details := sheetDetails{uncalculated: map[position]string{}}
	if len(r.struckStyles) == 0 && !hasElement(r.archive, part, "f", "mergeCells", "hyperlinks") {
		return details, nil
	}
	var at position
	var err error
	details.rest, err = r.archive.stream(part, "sheetData", func(row *node) error {
		at = position{row: row.number("r", at.row+1)}
		for cell := range row.each("c") {
			at.column++
			if column, _, err := excelize.CellNameToCoordinates(cell.attr("r")); err == nil {
				at.column = column
			}
			if formula := cell.at("f"); formula != nil && !r.hasStoredValue(cell) {
				details.uncalculated[at] = formula.text
			}
			if r.struckStyles[cell.number("s", 0)] {
				details.struck = append(details.struck, at)
			}
		}
		return nil
	})
	return details, err
}

// hasElement looks for the closing tag of any of these elements, which spares parsing a large sheet of plain data twice.
func hasElement(a *archive, part string, names ...string) bool {
	content, err := a.open(part)
	if err != nil {
		return false
	}
	defer content.Close()
	var endings [][]byte
	for _, name := range names {
		endings = append(endings, []byte("/"+name+">"), []byte(":"+name+">"))
	}
	tags := bufio.NewReader(content)
	for {
		tag, err := tags.ReadSlice('>')
		for _, ending := range endings {
			if bytes.HasSuffix(tag, ending) {
				return true
			}
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
	}
}

// hasStoredValue reports whether a formula's cell holds the result of a calculation.
func (r *workbookReader) hasStoredValue(cell *node) bool {
	value := cell.at("v")
	switch {
	case value == nil:
		return false
	case value.text == "": // the result of =IF(A1>0, A1, "") can be an empty text
		return cell.attr("t") == "str"
	case value.text == "0": // XlsxWriter, and so pandas, stores a zero and leaves the calculation to Excel
		return !r.calculatesOnLoad
	}
	return true
}
