package documents

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"gatewayd/internal/memlimit"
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

// ConvertPicture turns a PNG, JPEG, GIF, WebP or BMP file into a JPEG that any vision model accepts, or a long one
// into several, which [SplitPictures] finds. It returns no bytes if the file is a PNG or JPEG that can be sent unchanged.
// It returns soon after ctx ends.
func (p *Pool) ConvertPicture(ctx context.Context, file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxPictureFile {
		return nil, ErrPictureTooLarge
	}
	if _, err := PictureFormat(file); err != nil {
		return nil, err
	}
	header, err := readPictureHeader(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil, err
	}
	// WebP is always left to a child: its frame can be far larger than its header says.
	if header.memoryToConvert() > memlimit.MaxQuickJob || info.Size() > MaxPictureBytes || header.format == "webp" {
		return p.runChild(ctx, job{
			decoder: "picture", input: file, memory: header.memoryToConvert(), timeout: pictureTimeout, maxOutput: maxSlicedBytes,
		})
	}

	share, err := p.budget.Quick.Take(ctx, header.memoryToConvert())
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
