package readers

import (
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
)

// annotations returns a line for each filled form field and each note of a page. Those that cannot be read are left out.
func (p pdf) annotations(page requests.Page) string {
	count, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return ""
	}
	var lines []string
	hasFields := false
	for i := range count.Count {
		opened, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue
		}
		value := func(key string) string {
			found, err := p.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: opened.Annotation, Key: key})
			if err != nil {
				return ""
			}
			return oneLine(found.Value)
		}
		switch subtype := value("Subtype"); {
		case subtype == "Widget":
			hasFields = true
		case subtype != "Link" && subtype != "Popup" && value("Contents") != "":
			lines = append(lines, fmt.Sprintf("[Note: %s]", value("Contents")))
		}
		_, _ = p.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}) // it only frees memory
	}
	if hasFields {
		lines = append(p.filledFields(page), lines...)
	}
	return strings.Join(lines, "\n")
}

// filledFields asks the engine for the page's form, since a field's name and value need not be stored with its box.
func (p pdf) filledFields(page requests.Page) (lines []string) {
	form, err := p.engine.GetForm(&requests.GetForm{Page: page})
	if err != nil {
		return []string{"[This page's form fields cannot be read.]"}
	}
	for _, field := range form.Fields {
		if value := oneLine(fieldValue(field)); value != "" {
			lines = append(lines, fmt.Sprintf("[Field %s: %s]", oneLine(field.Name), value))
		}
	}
	return lines
}

func fieldValue(field responses.FormField) string {
	switch {
	case field.Value != nil:
		return *field.Value
	case field.IsChecked != nil && *field.IsChecked:
		return "checked"
	}
	return strings.Join(field.Values, ", ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(clean(text)), " ") }
