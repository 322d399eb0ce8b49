// Package readers holds the decoders of PDF and Office files, which run in a child process.
// They are apart from package documents because they are large, and only the child needs them.
package readers

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"strconv"

	"gatewayd/internal/documents"
	"gatewayd/internal/documents/office"
)

// Loaders returns the decoders for [documents.RunChildIfAsked].
func Loaders() map[string]documents.Loader {
	return map[string]documents.Loader{
		documents.OfficeDecoder:  func(int64, []string) (documents.Decoder, error) { return readOffice, nil },
		documents.PDFCompiler:    loadPDFCompiler,
		documents.PDFTextDecoder: loadPDFText,
		documents.PDFPageDecoder: loadPDFPage,
	}
}

func readOffice(input *io.SectionReader) ([]byte, error) {
	text, err := office.Read(input, input.Size())
	switch {
	case err == office.ErrNotOffice: //nolint:errorlint // a wrapped one has advice to pass on
		return documents.Outcome{NotDocument: true}.Encode(nil)
	case err != nil:
		return refuse(err.Error())
	}
	return documents.Outcome{Document: documents.Document{HasText: text != ""}}.Encode([]byte(text))
}

func refuse(cause string) ([]byte, error) {
	return documents.Outcome{Refusal: documents.Refusal(cause)}.Encode(nil)
}

func loadPDFCompiler(_ int64, args []string) (documents.Decoder, error) {
	debug.SetGCPercent(25) // this lowers the peak by about 30 MB
	_, err := startEngine(context.Background(), args[0])
	return func(*io.SectionReader) ([]byte, error) { return nil, nil }, err
}

func loadPDFText(memory int64, args []string) (documents.Decoder, error) {
	return pdfDecoder(memory, args[0], pdf.text)
}

func loadPDFPage(memory int64, args []string) (documents.Decoder, error) {
	page, err := strconv.Atoi(args[1])
	if err != nil {
		return nil, errors.New("the page is not a number")
	}
	return pdfDecoder(memory, args[0], func(p pdf) ([]byte, error) { return p.render(page) })
}
