package office

import (
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestWorkbook(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const shortDate, percent = 14, 10
	book := excelize.NewFile()
	must(book.SetSheetName("Sheet1", "预算"))
	must(book.SetSheetRow("预算", "B2", &[]any{"日期", "占比", "备注"}))
	must(book.SetSheetRow("预算", "B5", &[]any{45603, 0.025, "a|b\nc"}))
	must(book.SetCellValue("预算", "XFD9000", "far"))
	for cell, format := range map[string]int{"B5": shortDate, "C5": percent} {
		style, err := book.NewStyle(&excelize.Style{NumFmt: format})
		must(err)
		must(book.SetCellStyle("预算", cell, cell, style))
	}
	must(book.AddComment("预算", excelize.Comment{Cell: "C5", Text: "Estimated"}))
	_, err := book.NewSheet("Old")
	must(err)
	must(book.SetSheetVisible("Old", false))
	file, err := book.WriteToBuffer()
	must(err)

	expectText(t, file.Bytes(), `## Sheet: 预算

| 日期 | 占比 | 备注 | |
| --- | --- | --- | --- |
| 2024-11-07 | 2.50% | a\|b<br>c | |
| | | | far |

- Comment on C5: Estimated

## Sheet: Old (hidden)

[It is empty.]
`)
}

func TestFormulaWithoutValue(t *testing.T) {
	file := pack(t, "xl/workbook.xml", parts{
		"xl/workbook.xml": `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"
			xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
			<sheets><sheet name="Sums" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": rels("worksheet worksheets/sheet1.xml"),
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData>
			<row r="2"><c><v>2</v></c><c><f>A2*2</f><v>4</v></c><c t="str"><f>IF(A2>9,A2,"")</f><v></v></c></row>
			<row r="4"><c r="B4"><f>SUM(A2:B2)</f><v/></c><c><f>B4+1</f></c></row></sheetData></worksheet>`,
	})
	expectText(t, file, `## Sheet: Sums

| 2 | 4 | |
| --- | --- | --- |
| | [B4=SUM(A2:B2)] | [C4=B4+1] |

[The file stores no value for the formulas in brackets. Opening and saving it in Excel calculates them.]
`)
}
