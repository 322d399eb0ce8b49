package documents

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"
)

func TestSlicesCoverThePictureAndOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		width := 1 + random.IntN(4000)
		height := max(maxSide, width*5/2) + 1 + random.IntN(60000)
		parts, scale := planSlices(image.Rect(0, 0, width, height))
		if len(parts) > maxSlices || parts[0].Min.Y != 0 || parts[len(parts)-1].Max.Y != height {
			t.Fatalf("%d by %d: %v", width, height, parts)
		}
		for i, part := range parts {
			tooHigh := float64(part.Dy())*scale > maxSide+4 // rounding
			apart := i > 0 && float64(parts[i-1].Max.Y-part.Min.Y)*scale < sliceOverlap-1
			if tooHigh || apart || part.Dx() != width {
				t.Fatalf("%d by %d at scale %v: slice %d of %v", width, height, scale, i, parts)
			}
		}
	}
}

func TestALongScreenshotKeepsItsWidthAndOrder(t *testing.T) {
	screenshot := image.NewGray(image.Rect(0, 0, 400, 5000))
	draw.Draw(screenshot, image.Rect(0, 4000, 400, 5000), image.White, image.Point{}, draw.Src)
	file := encoded(t, png.Encode, screenshot)
	converted, err := convert(t, file)
	if err != nil {
		t.Fatal(err)
	}
	content := bytes.NewReader(converted)
	spans := SplitPictures(content, content.Size())
	if counted := CountSlices(bytes.NewReader(file), int64(len(file))); len(spans) != 3 || counted != 3 {
		t.Fatalf("got the slices %v, and counted %d", spans, counted)
	}
	for i, span := range spans {
		slice, err := jpeg.Decode(io.NewSectionReader(content, span.Offset, span.Size))
		if err != nil {
			t.Fatal(err)
		}
		size := slice.Bounds().Size()
		if size.X != 400 || bright(slice.At(0, size.Y-1)) != (i == 2) {
			t.Errorf("slice %d has the size %v, and ends in %v", i, size, slice.At(0, size.Y-1))
		}
	}
	if spans := SplitPictures(content, content.Size()-1); spans != nil {
		t.Errorf("a result that is cut short gave %v", spans)
	}
}
