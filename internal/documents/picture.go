package documents

import (
	"bufio"
	"context"
	"errors"
	"image"
	"image/color"
	"io"
	"os"
	"time"
)

// A converted picture keeps to these limits, which every vision model accepts.
const (
	maxSide = 2000 // Anthropic's limit for a request with many images
	// MaxPictureBytes is the size of the largest picture that a model is sent.
	MaxPictureBytes = 3 << 19
)

const (
	maxPictureFile = 32 << 20
	maxPixels      = 64 << 20
	pictureTimeout = 2 * time.Minute
)

// ErrPictureTooLarge is the verdict on a picture that is beyond the limits on input.
var ErrPictureTooLarge = errors.New("it is larger than 32 MiB or 64 megapixels")

// ConvertPicture turns a PNG, JPEG, GIF, WebP or BMP file into a JPEG that any vision model accepts.
// It returns no bytes if the file is a PNG or JPEG that can be sent unchanged. It returns soon after ctx ends.
func (p *Pool) ConvertPicture(ctx context.Context, file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxPictureFile {
		return nil, ErrPictureTooLarge
	}
	header, err := readPictureHeader(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil, err
	}
	// WebP is always left to a child: its frame can be far larger than its header says.
	if max(header.Width, header.Height) > maxSide || info.Size() > MaxPictureBytes || header.format == "webp" {
		return p.runChild(ctx, job{
			decoder: "picture", input: file, memory: header.memoryToConvert(), timeout: pictureTimeout, maxOutput: MaxPictureBytes,
		})
	}

	share, err := p.budget.Work.Take(ctx, header.memoryToConvert())
	if err != nil {
		return nil, err
	}
	defer share.Release()
	converted, err := convertPicture(io.NewSectionReader(cancellableFile{ctx.Err, file}, 0, info.Size()))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return converted, err
}

// A cancellableFile fails every read once cancelled returns an error.
type cancellableFile struct {
	cancelled func() error
	file      io.ReaderAt
}

func (f cancellableFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.cancelled(); err != nil {
		return 0, err
	}
	return f.file.ReadAt(p, offset)
}

// A pictureHeader is what is known of a picture before it is decoded.
type pictureHeader struct {
	image.Config
	format   string
	fileSize int64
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
	h := pictureHeader{Config: config, format: format, fileSize: file.Size()}
	switch format {
	case "png":
		const interlaceOffset = 28
		var method [1]byte
		_, err = file.ReadAt(method[:], interlaceOffset)
		h.inPasses = method[0] != 0
	case "jpeg":
		h.inPasses, h.samplesPerFour, err = readJPEGFrame(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
	}
	if err != nil {
		return pictureHeader{}, ErrDamaged
	}
	return h, nil
}

// memoryToConvert returns how much [convertPicture] allocates at most.
func (h pictureHeader) memoryToConvert() int64 {
	const buffers = 4 * MaxPictureBytes
	pixels := int64(h.Width) * int64(h.Height)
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
