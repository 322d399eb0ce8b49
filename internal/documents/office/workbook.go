package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"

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

// readWorkbook writes each sheet as a table of its cells as they are shown. A formula gives its stored value.
func readWorkbook(a *archive, main string, out *output) error {
	comments, err := commentsBySheet(a, main)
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
		blocks, err := readSheet(workbook, sheet)
		if err != nil {
			return fmt.Errorf("the sheet %.100q: %w", sheet, err)
		}
		if err := out.add(append(blocks, comments[sheet])...); err != nil {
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

func readSheet(workbook *excelize.File, sheet string) ([]string, error) {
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
	var note string
	for number, cells := 1, 0; iterator.Next(); number++ {
		if cells > maxCells {
			note = fmt.Sprintf("[The rows from %d on are left out: only %d cells of a sheet are read.]", number, maxCells)
			break
		}
		row, err := iterator.Columns()
		if err != nil {
			return nil, err
		}
		if len(row) > 0 {
			rows = append(rows, row)
			cells += len(row)
		}
	}
	if len(rows) == 0 {
		note = "[It is empty.]"
	}
	return []string{heading(2, title), table(rows), note}, iterator.Error()
}

// commentsBySheet returns a list of each sheet's comments, by the sheet's name.
func commentsBySheet(a *archive, main string) (map[string]string, error) {
	root, err := a.parse(main)
	if err != nil {
		return nil, err
	}
	links, err := a.relationshipsOf(main)
	if err != nil {
		return nil, err
	}
	comments := map[string]string{}
	for _, sheet := range root.find("sheet") {
		sheetLinks, err := a.relationshipsOf(links[sheet.link("id")].target)
		if err != nil {
			return nil, err
		}
		part, err := a.parseOptional(sheetLinks.first("comments"))
		if err != nil {
			return nil, err
		}
		var items []string
		for _, comment := range part.find("comment") {
			items = append(items, listItem(0, bullet, oneLine("Comment on "+comment.attr("ref")+": "+comment.textOf("t"))))
		}
		comments[sheet.attr("name")] = strings.Join(items, "\n")
	}
	return comments, nil
}
