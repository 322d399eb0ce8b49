package office

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/xuri/excelize/v2"
)

// A position is a cell's row and column, both counted from 1.
type position struct{ row, column int }

// formulasWithoutValue returns the formulas of a sheet's part that were never calculated, as in a file that a script wrote.
func formulasWithoutValue(a *archive, part string) (map[position]string, error) {
	formulas := map[position]string{}
	if !hasFormulas(a, part) {
		return formulas, nil
	}
	var at position
	_, err := a.stream(part, "sheetData", func(row *node) error {
		at = position{row: row.number("r", at.row+1)}
		for cell := range row.each("c") {
			at.column++
			if column, _, err := excelize.CellNameToCoordinates(cell.attr("r")); err == nil {
				at.column = column
			}
			if formula := cell.at("f"); formula != nil && !hasStoredValue(cell) {
				formulas[at] = "=" + formula.text
				if formula.text == "" {
					formulas[at] = "=(filled from another cell)"
				}
			}
		}
		return nil
	})
	return formulas, err
}

// hasFormulas looks for a formula's closing tag, which spares parsing a large sheet of plain data twice.
func hasFormulas(a *archive, part string) bool {
	content, err := a.open(part)
	if err != nil {
		return false
	}
	defer content.Close()
	tags := bufio.NewReader(content)
	for {
		tag, err := tags.ReadSlice('>')
		if bytes.HasSuffix(tag, []byte("/f>")) || bytes.HasSuffix(tag, []byte(":f>")) {
			return true
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
	}
}

// hasStoredValue counts an empty value only if its type is text, as that of =IF(A1>0, A1, "") can be.
func hasStoredValue(cell *node) bool {
	value := cell.at("v")
	return value != nil && (value.text != "" || cell.attr("t") == "str")
}
