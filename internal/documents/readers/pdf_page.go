package readers

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"gatewayd/internal/documents"
)

// render returns the outcome for one page as a JPEG. Its size is bounded in pixels, since a page can be of any size.
func (p pdf) render(number int) ([]byte, error) {
	if number < 1 || number > p.pages {
		return refuse(fmt.Sprintf("it has only pages 1 to %d", p.pages))
	}
	rendered, err := p.engine.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: p.page(number), Width: documents.MaxPageSide, Height: documents.MaxPageSide,
		RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: true,
	})
	if err != nil {
		return nil, err
	}
	page := rendered.Result.RenderedImage
	if rendered.Result.HasTransparency {
		page = onWhite(page)
	}
	for _, quality := range []int{80, 50, 20} {
		var picture bytes.Buffer
		if err := jpeg.Encode(&picture, page, &jpeg.Options{Quality: quality}); err != nil {
			return nil, err
		}
		if picture.Len() <= documents.MaxPictureBytes {
			return documents.Outcome{Document: documents.Document{Pages: p.pages}}.Encode(picture.Bytes())
		}
	}
	return refuse("the page has too much detail to be shown")
}

// onWhite puts a page on paper, since JPEG would show its transparent parts in black.
func onWhite(page image.Image) image.Image {
	paper := image.NewRGBA(page.Bounds())
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(paper, paper.Rect, page, page.Bounds().Min, draw.Over)
	return paper
}
