package documents

import (
	"bufio"
	"image"
	"image/color"
	"io"
)

// A pictureHeader is what is known of a picture before it is decoded.
type pictureHeader struct {
	image.Config
	format      string
	fileSize    int64
	orientation int
	// inPasses is set for an interlaced PNG and a progressive JPEG.
	inPasses bool
	// samplesPerFour is how many samples a JPEG has for four pixels: 12 in full colour, and usually 6.
	samplesPerFour int64
}

func readPictureHeader(file *io.SectionReader) (pictureHeader, error) {
	config, format, err := image.DecodeConfig(io.NewSectionReader(file, 0, file.Size()))
	switch {
	case err != nil || config.Width < 1 || config.Height < 1:
		return pictureHeader{}, ErrDamaged
	case config.Width > maxPixels/config.Height:
		return pictureHeader{}, ErrPictureTooLarge
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, headBytes))
	if err != nil {
		return pictureHeader{}, err
	}
	h := pictureHeader{Config: config, format: format, fileSize: file.Size(), orientation: orientation(head)}
	switch format {
	case "png":
		const interlaceOffset = 28
		h.inPasses = len(head) > interlaceOffset && head[interlaceOffset] != 0
	case "jpeg":
		h.inPasses, h.samplesPerFour, err = readJPEGFrame(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
	}
	if err != nil {
		return pictureHeader{}, ErrDamaged
	}
	return h, nil
}

// canBeSentUnchanged reports whether every model accepts the file as it is, provided that it is whole.
func (h pictureHeader) canBeSentUnchanged() bool {
	withinLimits := max(h.Width, h.Height) <= maxSide && h.fileSize <= MaxPictureBytes
	return (h.format == "png" || h.format == "jpeg") && withinLimits && h.orientation == upright
}

// memoryToConvert returns how much [convertPicture] allocates at most.
func (h pictureHeader) memoryToConvert() int64 {
	const buffers = 4 * MaxPictureBytes
	pixels := int64(h.Width) * int64(h.Height)
	if h.canBeSentUnchanged() {
		return h.decodedBytes(pixels) + headBytes
	}
	if h.isLong() {
		// A slice is there twice while it is made to fit, and the result twice while its buffer grows.
		return h.decodedBytes(pixels) + 2*4*int64(min(h.Width, maxSliceWidth))*maxSide + 32*int64(h.Width) + buffers + 2*maxSlicedBytes
	}
	shrunk := fit(image.Pt(h.Width, h.Height), maxSide)
	// The shrunk picture is there twice while it is turned upright. The decoder and shrink also hold a few rows.
	return h.decodedBytes(pixels) + 2*4*int64(shrunk.X*shrunk.Y) + 32*int64(h.Width) + buffers
}

// decodedBytes returns the memory that the format's decoder needs.
func (h pictureHeader) decodedBytes(pixels int64) int64 {
	switch h.format {
	case "jpeg":
		size := pixels * h.samplesPerFour / 4
		if h.inPasses {
			size *= 5 // four more bytes for each sample's coefficient
		}
		if h.ColorModel == color.RGBAModel || h.ColorModel == color.CMYKModel {
			size += 4 * pixels
		}
		return size
	case "webp":
		return 8*pixels + h.fileSize
	case "gif":
		return 2 * pixels
	}
	// Grey counts as colour, because a PNG with a transparent shade is decoded so.
	size := 4 * pixels
	if h.ColorModel == color.RGBA64Model || h.ColorModel == color.NRGBA64Model || h.ColorModel == color.Gray16Model {
		size = 8 * pixels
	}
	if h.inPasses {
		size *= 2
	}
	return size
}
