package readers

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A scan often has a little text on top of its picture. These limits are in bytes.
const (
	// maxPageNumberText is the text beside which any picture is taken for the page's content.
	maxPageNumberText = 40
	// maxStampText is the same for a picture that fills most of the page. It allows for a signing service's stamp or a watermark.
	maxStampText = 300
)

// isScan reports whether a page that has this text shows its content as a picture.
func (p pdf) isScan(page requests.Page, text string) bool {
	if len(text) >= maxStampText {
		return false
	}
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return false
	}
	var pictureArea float64
	for i := range objects.Count {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			continue
		}
		if text == "" && p.typeOf(object.PageObject) != enums.FPDF_PAGEOBJ_TEXT { // such as letters that are drawn as outlines
			return true
		}
		if p.hasPicture(object.PageObject) {
			pictureArea += p.areaOf(object.PageObject)
		}
	}
	if pictureArea == 0 {
		return false
	}
	if len(text) < maxPageNumberText {
		return true
	}
	size, err := p.engine.GetPageSize(&requests.GetPageSize{Page: page})
	return err == nil && pictureArea > size.Width*size.Height/2
}

func (p pdf) typeOf(object references.FPDF_PAGEOBJECT) enums.FPDF_PAGEOBJ {
	kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return enums.FPDF_PAGEOBJ_UNKNOWN
	}
	return kind.Type
}

// hasPicture reports whether an object is a picture or a group that holds one. Programs that stamp a page wrap it in a group.
func (p pdf) hasPicture(object references.FPDF_PAGEOBJECT) bool {
	kind := p.typeOf(object)
	if kind != enums.FPDF_PAGEOBJ_FORM {
		return kind == enums.FPDF_PAGEOBJ_IMAGE
	}
	members, err := p.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
	if err != nil {
		return false
	}
	for i := range uint64(max(members.Count, 0)) {
		member, err := p.engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: i})
		if err == nil && p.hasPicture(member.PageObject) {
			return true
		}
	}
	return false
}

func (p pdf) areaOf(object references.FPDF_PAGEOBJECT) float64 {
	bounds, err := p.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return 0
	}
	return float64((bounds.Right - bounds.Left) * (bounds.Top - bounds.Bottom))
}
