package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// maxCells bounds what is read of one sheet, counting the empty cells before the last one of each row.
const maxCells = 5_000_000

// workbookOptions give dates that depend on the reader's locale one unambiguous form.
var workbookOptions = excelize.Options{
	ShortDatePattern: "yyyy-mm-dd",
	LongDatePattern:  "yyyy-mm-dd",
	LongTimePattern:  "hh:mm:ss",
	CultureInfo:      excelize.CultureNameZhCN,
	// With both limits alike, the library never writes a temporary file.
	UnzipSizeLimit:    maxXML,
	UnzipXMLSizeLimit: maxXML,
}

// readWorkbook writes each sheet as a table of its cells as they are shown. A formula gives its stored value, or else itself.
func readWorkbook(a *archive, main string, out *output) error {
	parts, err := sheetParts(a, main)
	if err != nil {
		return err
	}
	onlyXML, err := a.withoutMedia()
	if err != nil {
		return err
	}
	workbook, err := excelize.OpenReader(onlyXML, workbookOptions)
	if err != nil {
		return err
	}
	defer workbook.Close()
	for _, sheet := range workbook.GetSheetList() {
		blocks, err := readSheet(a, parts[sheet], workbook, sheet)
		if err != nil {
			return fmt.Errorf("the sheet %.100q: %w", sheet, err)
		}
		comments, err := sheetComments(a, parts[sheet])
		if err != nil {
			return err
		}
		if err := out.add(append(blocks, comments)...); err != nil {
			return err
		}
	}
	return nil
}

// withoutMedia returns a zip of the XML parts alone, since the library unpacks all that it is given.
func (a *archive) withoutMedia() (*bytes.Buffer, error) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, part := range a.zip.File {
		if !isXML(part.Name) {
			continue
		}
		if err := writer.Copy(part); err != nil {
			return nil, err
		}
	}
	return &packed, writer.Close()
}

func readSheet(a *archive, part string, workbook *excelize.File, sheet string) ([]string, error) {
	title := "Sheet: " + sheet
	if visible, err := workbook.GetSheetVisible(sheet); err == nil && !visible {
		title += " (hidden)"
	}
	iterator, err := workbook.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer iterator.Close()
	var rows [][]string
	var note, formulaNote string
	formulas := sync.OnceValues(func() (map[position]string, error) { return formulasWithoutValue(a, part) })
	for number, cells := 1, 0; iterator.Next(); number++ {
		if cells > maxCells {
			note = fmt.Sprintf("[The rows from %d on are left out: only %d cells of a sheet are read.]", number, maxCells)
			break
		}
		row, err := iterator.Columns()
		if err != nil {
			return nil, err
		}
		for i, cell := range row {
			if cell != "" {
				continue
			}
			uncalculated, err := formulas()
			if err != nil {
				return nil, err
			}
			if formula := uncalculated[position{number, i + 1}]; formula != "" {
				name, _ := excelize.CoordinatesToCellName(i+1, number) // the library has just read this cell
				row[i] = "[" + name + formula + "]"
				formulaNote = "[The file stores no value for the formulas in brackets. Opening and saving it in Excel calculates them.]"
			}
		}
		if len(row) > 0 {
			rows = append(rows, row)
			cells += len(row)
		}
	}
	if len(rows) == 0 {
		note = "[It is empty.]"
	}
	return []string{heading(2, title), table(rows), formulaNote, note}, iterator.Error()
}

// sheetParts returns the name of each sheet's part, by the sheet's name.
func sheetParts(a *archive, main string) (map[string]string, error) {
	root, err := a.parse(main)
	if err != nil {
		return nil, err
	}
	links, err := a.relationshipsOf(main)
	if err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for _, sheet := range root.find("sheet") {
		parts[sheet.attr("name")] = links[sheet.link("id")].target
	}
	return parts, nil
}

// sheetComments returns the comments of a sheet's part as a list.
func sheetComments(a *archive, part string) (string, error) {
	links, err := a.relationshipsOf(part)
	if err != nil {
		return "", err
	}
	comments, err := a.parseOptional(links.first("comments"))
	if err != nil {
		return "", err
	}
	var items []string
	for _, comment := range comments.find("comment") {
		items = append(items, listItem(0, bullet, oneLine("Comment on "+comment.attr("ref")+": "+comment.textOf("t"))))
	}
	return strings.Join(items, "\n"), nil
}
