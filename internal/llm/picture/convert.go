package picture

import (
	"bytes"
	"image"
	_ "image/gif" // these imports are the formats that can be read
	"image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"
)

const (
	maxPixels = 64 << 20
	maxSide   = 2000 // Anthropic's limit for a request with many images
	maxBytes  = 3 << 19
)

// convert turns a file into a picture. The picture has no Data if the file can be sent unchanged.
func convert(data []byte) (Picture, error) {
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || header.Width < 1 || header.Height < 1:
		return Picture{}, ErrUnreadable
	case header.Width > maxPixels/header.Height:
		return Picture{}, ErrTooLarge
	}
	// A file that is cut short would have every later request refused, so all of it is decoded.
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Picture{}, ErrUnreadable
	}
	side := max(header.Width, header.Height)
	turn := orientation(data)
	if (format == "png" || format == "jpeg") && side <= maxSide && len(data) <= maxBytes && turn == upright {
		return Picture{MediaType: "image/" + format}, nil
	}
	for side = min(side, maxSide); ; side = side * 3 / 4 {
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, makeUpright(shrink(source, side), turn), &jpeg.Options{Quality: 85}); err != nil {
			return Picture{}, ErrUnreadable
		}
		if encoded.Len() <= maxBytes {
			return Picture{MediaType: "image/jpeg", Data: bytes.Clone(encoded.Bytes())}, nil
		}
	}
}

// shrink draws source on white, scaled so that its longer side has side pixels. A large reduction is done in
// steps, so that thin strokes do not fall between the samples.
func shrink(source image.Image, side int) *image.RGBA {
	size := source.Bounds().Size()
	longer := max(size.X, size.Y, 1)
	if longer > 2*side {
		source = shrink(source, 2*side)
	}
	out := image.NewRGBA(image.Rect(0, 0, max(size.X*side/longer, 1), max(size.Y*side/longer, 1)))
	draw.Draw(out, out.Bounds(), image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(out, out.Bounds(), source, source.Bounds(), draw.Over, nil)
	return out
}
