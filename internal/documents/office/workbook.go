package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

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

// A workbookReader renders the sheets of an xlsx.
type workbookReader struct {
	archive      *archive
	workbook     *excelize.File
	struckStyles map[int]bool
	// calculatesOnLoad means that the file asks Excel to calculate its formulas when it is opened.
	calculatesOnLoad bool
}

// readWorkbook writes each sheet as a table of its cells as they are shown. A formula gives its stored value, or else itself.
func readWorkbook(a *archive, main string, out *output) error {
	root, err := a.parse(main)
	if err != nil {
		return err
	}
	links, err := a.relationshipsOf(main)
	if err != nil {
		return err
	}
	styles, err := a.parseOptional(links.first("styles"))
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
	correctNumberFormats(workbook)
	r := &workbookReader{
		archive:          a,
		workbook:         workbook,
		struckStyles:     struckStyles(styles),
		calculatesOnLoad: isTrue(root.at("calcPr").attr("fullCalcOnLoad")),
	}
	for _, entry := range root.find("sheet") {
		name := entry.attr("name")
		blocks, err := r.readSheet(name, links[entry.link("id")].target)
		if err != nil {
			return fmt.Errorf("the sheet %.100q: %w", name, err)
		}
		if !slices.ContainsFunc(blocks, hasText) {
			blocks = []string{"[It is empty.]"}
		}
		title := "Sheet: " + name
		if state := entry.attr("state"); state == "hidden" || state == "veryHidden" {
			title += " (hidden)"
		}
		if err := out.add(slices.Insert(blocks, 0, heading(2, title))...); err != nil {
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

// readSheet returns a sheet's table, followed by what is drawn on it.
func (r *workbookReader) readSheet(name, part string) ([]string, error) {
	if part == "" { // an old module of macros is listed as a sheet
		return nil, nil
	}
	s, err := readCells(r.workbook, name)
	if err != nil {
		return nil, err
	}
	details, err := r.readDetails(part)
	if err != nil {
		return nil, err
	}
	links, err := r.archive.relationshipsOf(part)
	if err != nil {
		return nil, err
	}
	comments, err := r.archive.parseOptional(links.first("comments"))
	if err != nil {
		return nil, err
	}
	s.addDetails(details, links)
	s.addComments(comments)
	return slices.Concat([]string{s.table()}, s.notes, r.drawing(links.first("drawing"))), nil
}

// drawing renders a sheet's text boxes, charts and pictures, which are stored as a slide's are.
func (r *workbookReader) drawing(part string) []string {
	root, parseErr := r.archive.parseOptional(part)
	links, linksErr := r.archive.relationshipsOf(part)
	if parseErr != nil || linksErr != nil {
		return []string{"[A drawing that cannot be read]"}
	}
	return (&slideReader{archive: r.archive, links: links, onSheet: true}).shapes(root)
}
