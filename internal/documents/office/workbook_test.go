package office

import (
	"html"
	"strings"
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
| 2024-11-07 | 2.50% [Comment: Estimated] | a\|b<br>c | |
| | | | far |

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

// xlsx returns a workbook of one sheet, in which cell style 1 has this number format and style 2 is struck through.
func xlsx(t *testing.T, settings, numberFormat, worksheet string, others parts) []byte {
	const namespaces = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"
		xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	others["xl/workbook.xml"] = `<workbook ` + namespaces + `><sheets><sheet name="S" sheetId="1" r:id="worksheet"/></sheets>` + settings + `</workbook>`
	others["xl/_rels/workbook.xml.rels"] = rels("worksheet worksheets/sheet1.xml", "styles styles.xml")
	others["xl/styles.xml"] = `<styleSheet ` + namespaces + `><numFmts><numFmt numFmtId="164" formatCode="` + html.EscapeString(numberFormat) + `"/></numFmts>
		<fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf numFmtId="164"/><xf fontId="1"/></cellXfs></styleSheet>`
	others["xl/worksheets/sheet1.xml"] = `<worksheet ` + namespaces + `>` + worksheet + `</worksheet>`
	return pack(t, "xl/workbook.xml", others)
}

func TestNumberKeepsItsSignAndSize(t *testing.T) {
	for _, c := range []struct{ format, value, want string }{
		{`0.00;[Red]0.00`, "-5.5", "-5.50"},
		{`0.00;[Red]0.00`, "5.5", "5.50"},
		{`[$¥-804]#,##0;[Red][$¥-804]#,##0`, "-1200", "-¥1,200"},
		{`0.00_ ;[Red]\-0.00\ `, "-5.5", "-5.50"},
		{`0.00_);[Red]\(0.00\)`, "-5.5", "(5.50)"},
		{`"up "0;"down "0`, "-5", "down 5"},
		{`[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`, "500", "500"},
	} {
		file := xlsx(t, "", c.format, `<sheetData><row><c s="1"><v>`+c.value+`</v></c></row></sheetData>`, parts{})
		expectText(t, file, "## Sheet: S\n\n| "+c.want+" |\n| --- |\n")
	}
}

func TestZeroThatAScriptStoredIsNoResult(t *testing.T) {
	const cells = `<sheetData><row><c><v>0</v></c><c><f>A1+7</f><v>0</v></c></row></sheetData>`
	expectText(t, xlsx(t, "", "0", cells, parts{}), "## Sheet: S\n\n| 0 | 0 |\n| --- | --- |\n")
	got, err := read(xlsx(t, `<calcPr fullCalcOnLoad="1"/>`, "0", cells, parts{}))
	if err != nil || !strings.Contains(got, "| 0 | [B1=A1+7] |") {
		t.Errorf("got %v and\n%s", err, got)
	}
}

const (
	testSheet = `<sheetData>
		<row r="1"><c t="str"><v>Sales</v></c><c t="str"><v>Ann</v></c><c s="1"><v>900</v></c></row>
		<row r="2"><c r="B2" s="2" t="str"><v>Bob</v></c></row>
		<row r="9"><c r="B9" t="str"><f>"Cy"</f><v>Cy</v></c></row></sheetData>
		<mergeCells><mergeCell ref="A1:A5"/><mergeCell ref="C1:C2"/><mergeCell ref="B9:B1"/></mergeCells>
		<hyperlinks><hyperlink ref="B1" r:id="web"/></hyperlinks>`
	testDrawing = `<wsDr xmlns:r="r"><twoCellAnchor><sp><txBody><p><r><t>Without VAT</t></r></p></txBody></sp>
		<graphicData><chart r:id="chart"/></graphicData></twoCellAnchor></wsDr>`
)

func drawingParts(drawing string) parts {
	return parts{
		"xl/worksheets/_rels/sheet1.xml.rels": rels("web https://wiki.example/ann", "drawing ../drawing.xml"),
		"xl/drawing.xml":                      drawing,
		"xl/_rels/drawing.xml.rels":           rels("chart chart.xml"),
		"xl/chart.xml":                        testChart,
	}
}

func TestSheetShowsMergedCellsLinksAndDrawings(t *testing.T) {
	file := xlsx(t, "", "0", testSheet, drawingParts(testDrawing))
	expectText(t, file, `## Sheet: S

| Sales | [Ann](https://wiki.example/ann) | 900 |
| --- | --- | --- |
| Sales | ~~Bob~~ | (as above) |
| | Cy | |

Without VAT

[Chart: Sales]
`)
}

func FuzzWorkbook(f *testing.F) {
	f.Add("0.00;[Red]0.00", testSheet, testDrawing)
	f.Fuzz(func(t *testing.T, numberFormat, worksheet, drawing string) {
		expectOrderly(t, xlsx(t, "", numberFormat, worksheet, drawingParts(drawing)))
	})
}
