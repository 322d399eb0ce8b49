package documents

import (
	"bytes"
	"image"
	_ "image/gif" // these imports are the formats that can be read
	"image/jpeg"
	_ "image/png"
	"io"

	_ "golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"
)

// convertPicture is the decoder behind [Pool.ConvertPicture].
func convertPicture(file *io.SectionReader) ([]byte, error) {
	header, err := readPictureHeader(file)
	if err != nil {
		return nil, err
	}
	// A file that is cut short would have every later request refused, so all of it is decoded.
	source, _, err := image.Decode(file)
	if err != nil || source.Bounds().Empty() {
		return nil, ErrDamaged
	}
	if header.canBeSentUnchanged() {
		return nil, nil
	}
	if header.isLong() {
		return encodeSlices(source)
	}
	side := min(max(source.Bounds().Dx(), source.Bounds().Dy()), maxSide)
	return encodeWithin(makeUpright(shrink(source, side), header.orientation), MaxPictureBytes)
}

// encodeWithin returns a picture as a JPEG, scaled down as far as it takes to have at most limit bytes.
func encodeWithin(picture *image.RGBA, limit int) ([]byte, error) {
	side := max(picture.Bounds().Dx(), picture.Bounds().Dy())
	var encoded bytes.Buffer
	for {
		if err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 85}); err != nil {
			return nil, ErrDamaged
		}
		if encoded.Len() <= limit {
			return encoded.Bytes(), nil
		}
		encoded.Reset()
		side = side * 3 / 4
		picture = shrink(picture, side)
	}
}

// fit returns size, scaled down if need be so that its longer side has at most side pixels.
func fit(size image.Point, side int) image.Point {
	longer := max(size.X, size.Y, side)
	return image.Pt(max(size.X*side/longer, 1), max(size.Y*side/longer, 1))
}

// shrink draws source on white, scaled so that its longer side has side pixels.
func shrink(source image.Image, side int) *image.RGBA {
	size := source.Bounds().Size()
	out := image.NewRGBA(image.Rectangle{Max: fit(size, side)})
	if max(size.X, size.Y) > 2*side {
		drawAveraged(out, source)
		return out
	}
	draw.Draw(out, out.Bounds(), image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(out, out.Bounds(), source, source.Bounds(), draw.Over, nil)
	return out
}

// drawAveraged sets each pixel of out to the mean of the source's pixels that it covers, so that thin strokes do
// not fall between samples. It holds one row at a time, where the library's scalers would hold hundreds of megabytes.
func drawAveraged(out *image.RGBA, source image.Image) {
	from := source.Bounds()
	to := out.Bounds().Size()
	row := image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	sums := make([]struct{ r, g, b, count int }, to.X)
	for y := range to.Y {
		clear(sums)
		for fromY := y * from.Dy() / to.Y; fromY < (y+1)*from.Dy()/to.Y; fromY++ {
			draw.Draw(row, row.Bounds(), source, from.Min.Add(image.Pt(0, fromY)), draw.Src)
			for x := range from.Dx() {
				pixel := row.Pix[4*x : 4*x+4]
				white := 0xff - int(pixel[3]) // what shows through
				sum := &sums[x*to.X/from.Dx()]
				sum.r += int(pixel[0]) + white
				sum.g += int(pixel[1]) + white
				sum.b += int(pixel[2]) + white
				sum.count++
			}
		}
		for x, sum := range sums {
			copy(out.Pix[out.PixOffset(x, y):], []byte{byte(sum.r / sum.count), byte(sum.g / sum.count), byte(sum.b / sum.count), 0xff})
		}
	}
}
