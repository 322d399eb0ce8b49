package documents

import (
	"bytes"
	"encoding/binary"
	"image"
)

const (
	// upright is the first of Exif's eight orientations.
	upright = 1
	// headBytes is how much of a file's beginning is searched for its metadata.
	headBytes = 64 << 10
)

// orientation returns the Exif orientation of a JPEG. Encoding drops Exif data, so the pixels must be turned
// instead.
func orientation(file []byte) int {
	const (
		orientationTag = 0x0112
		entrySize      = 12
	)
	_, tiff, _ := bytes.Cut(file[:min(len(file), headBytes)], []byte("Exif\x00\x00"))
	if !bytes.HasPrefix(file, []byte("\xff\xd8")) || len(tiff) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(uint32(len(tiff)), order.Uint32(tiff[4:])):]
	if len(directory) < 2 {
		return upright
	}
	entries := directory[2:]
	for n := order.Uint16(directory); n > 0 && len(entries) >= entrySize; n-- {
		tag := order.Uint16(entries)
		value := int(order.Uint16(entries[8:]))
		if tag == orientationTag && value > upright && value <= 8 {
			return value
		}
		entries = entries[entrySize:]
	}
	return upright
}

// makeUpright turns and mirrors source so that it stands upright.
func makeUpright(source *image.RGBA, orientation int) *image.RGBA {
	if orientation == upright {
		return source
	}
	how := [...]struct{ mirrorX, mirrorY, transpose bool }{
		2: {true, false, false}, 3: {true, true, false}, 4: {false, true, false},
		5: {false, false, true}, 6: {false, true, true}, 7: {true, true, true}, 8: {true, false, true},
	}[orientation]
	size := source.Bounds().Size()
	bounds := source.Bounds()
	if how.transpose {
		bounds = image.Rect(0, 0, size.Y, size.X)
	}
	out := image.NewRGBA(bounds)
	for y := range size.Y {
		for x := range size.X {
			toX, toY := x, y
			if how.mirrorX {
				toX = size.X - 1 - x
			}
			if how.mirrorY {
				toY = size.Y - 1 - y
			}
			if how.transpose {
				toX, toY = toY, toX
			}
			out.SetRGBA(toX, toY, source.RGBAAt(x, y))
		}
	}
	return out
}
