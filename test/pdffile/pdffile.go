// Package pdffile writes small PDF files for tests.
package pdffile

import (
	"bytes"
	"fmt"
	"strings"
)

// Page is one page of A4.
type Page struct {
	// Lines are ASCII without brackets or backslashes.
	Lines []string
	// Bookmark, if set, is the title of an outline entry that leads to the page.
	Bookmark string
	// Scan fills the page with a grey picture.
	Scan bool
	// Field, if set, is the value of a form field that is named "amount".
	Field string
}

// The numbers of the objects that every file has. Each page then has three: itself, its content and its bookmark.
const (
	catalog = 1 + iota
	pageTree
	outline
	font
	firstPage
	objectsPerPage = 3
)

// New returns a PDF of these pages.
func New(pages ...Page) []byte {
	objects := make([]string, firstPage+objectsPerPage*len(pages))
	var kids []string
	next := "null" // the bookmark that follows
	for i := len(pages) - 1; i >= 0; i-- {
		number := firstPage + objectsPerPage*i
		kids = append([]string{reference(number)}, kids...)
		objects[number] = pages[i].dictionary(number + 1)
		objects[number+1] = pages[i].content()
		objects[number+2] = fmt.Sprintf("<< /Title (%s) /Dest [%s /Fit] /Next %s >>", pages[i].Bookmark, reference(number), next)
		if pages[i].Bookmark != "" {
			next = reference(number + 2)
		}
	}
	objects[catalog] = fmt.Sprintf("<< /Type /Catalog /Pages %s /Outlines %s >>", reference(pageTree), reference(outline))
	objects[pageTree] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(pages), strings.Join(kids, " "))
	objects[outline] = fmt.Sprintf("<< /First %s >>", next)
	objects[font] = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
	return assemble(objects)
}

func reference(number int) string { return fmt.Sprintf("%d 0 R", number) }

func (p Page) dictionary(content int) string {
	var field string
	if p.Field != "" {
		field = fmt.Sprintf("<< /Type /Annot /Subtype /Widget /FT /Tx /T (amount) /V (%s) /Rect [50 50 200 70] >>", p.Field)
	}
	return fmt.Sprintf("<< /Type /Page /Parent %s /MediaBox [0 0 595 842] /Resources << /Font << /F %s >> >> /Contents %s /Annots [%s] >>",
		reference(pageTree), reference(font), reference(content), field)
}

func (p Page) content() string {
	var stream strings.Builder
	if p.Scan {
		stream.WriteString("q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n")
	}
	stream.WriteString("BT /F 10 Tf 14 TL 50 810 Td\n")
	for _, line := range p.Lines {
		fmt.Fprintf(&stream, "(%s) '\n", line)
	}
	stream.WriteString("ET")
	return fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", stream.Len(), &stream)
}

// assemble writes the objects, which are numbered from 1, and the table of their offsets.
func assemble(objects []string) []byte {
	file := bytes.NewBufferString("%PDF-1.4\n")
	table := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects))
	for number := 1; number < len(objects); number++ {
		table += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", number, objects[number])
	}
	fmt.Fprintf(file, "%strailer << /Size %d /Root %s >>\nstartxref\n%d\n%%%%EOF\n", table, len(objects), reference(catalog), file.Len())
	return file.Bytes()
}
