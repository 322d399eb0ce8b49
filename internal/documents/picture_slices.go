package documents

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
)

// A long picture, such as a scrolling screenshot, would be too narrow to read if it were scaled to fit. It is
// converted to slices instead: slicesSignature, and then each slice as a length of four bytes and a JPEG.
const slicesSignature = "SLICES"

const (
	// longRatio is how many times its width a long picture's height exceeds. A phone's screen stays below it.
	longRatio     = 2.5
	maxSliceWidth = 1440
	// maxSlices leaves room for other pictures in a request. A picture that would need more is scaled down.
	maxSlices = 12
	// sliceOverlap is how many rows two neighbours share, so that a line of text on the cut is whole in one of them.
	sliceOverlap = 80
	// maxSlicedBytes bounds all the slices of one picture together.
	maxSlicedBytes = 8 << 20
)

// A Span is the place of one picture within the result of [Pool.ConvertPicture].
type Span struct{ Offset, Size int64 }

// SplitPictures returns the places of the pictures in the result of a conversion, from top to bottom.
// It returns none if the result is not whole.
func SplitPictures(converted io.ReaderAt, size int64) []Span {
	signature := make([]byte, len(slicesSignature))
	if _, err := converted.ReadAt(signature, 0); err != nil || string(signature) != slicesSignature {
		return []Span{{Size: size}}
	}
	var spans []Span
	offset := int64(len(signature))
	for offset < size && len(spans) < maxSlices {
		var length [4]byte
		if _, err := converted.ReadAt(length[:], offset); err != nil {
			return nil
		}
		span := Span{Offset: offset + int64(len(length)), Size: int64(binary.BigEndian.Uint32(length[:]))}
		spans = append(spans, span)
		offset = span.Offset + span.Size
	}
	if offset != size {
		return nil
	}
	return spans
}

// CountSlices returns how many slices [Pool.ConvertPicture] makes of a long picture, and zero for any other file. It reads only the header.
func CountSlices(file io.ReaderAt, size int64) int {
	header, err := readPictureHeader(io.NewSectionReader(file, 0, size))
	if err != nil || !header.isLong() {
		return 0
	}
	parts, _ := planSlices(image.Rect(0, 0, header.Width, header.Height))
	return len(parts)
}

// isLong reports whether the picture is converted to slices. Only photographs need turning, and those are never sliced.
func (h pictureHeader) isLong() bool {
	return h.Height > maxSide && float64(h.Height) > longRatio*float64(h.Width) && h.orientation == upright
}

// planSlices returns the parts of a long picture that become slices, and the factor by which they are scaled.
func planSlices(bounds image.Rectangle) (parts []image.Rectangle, scale float64) {
	const step = maxSide - sliceOverlap
	height := float64(bounds.Dy())
	scale = min(1, maxSliceWidth/float64(bounds.Dx()), (maxSlices*step+sliceOverlap)/height)
	count := max(1, (int(height*scale)-sliceOverlap+step-1)/step)
	overlap := int(sliceOverlap / scale)
	for i := range count {
		part := bounds
		part.Min.Y += (bounds.Dy() - overlap) * i / count
		part.Max.Y = bounds.Min.Y + (bounds.Dy()-overlap)*(i+1)/count + overlap
		parts = append(parts, part)
	}
	return parts, scale
}

// encodeSlices converts a long picture. It holds one scaled slice at a time.
func encodeSlices(source image.Image) ([]byte, error) {
	croppable, ok := source.(interface {
		SubImage(image.Rectangle) image.Image
	})
	if !ok {
		return nil, ErrDamaged
	}
	parts, scale := planSlices(source.Bounds())
	limit := min(MaxPictureBytes, (maxSlicedBytes-len(slicesSignature))/len(parts)-4)
	out := bytes.NewBufferString(slicesSignature)
	for _, part := range parts {
		side := min(int(float64(max(part.Dx(), part.Dy()))*scale), maxSide)
		encoded, err := encodeWithin(shrink(croppable.SubImage(part), side), limit)
		if err != nil {
			return nil, err
		}
		out.Write(binary.BigEndian.AppendUint32(nil, uint32(len(encoded))))
		out.Write(encoded)
	}
	return out.Bytes(), nil
}
