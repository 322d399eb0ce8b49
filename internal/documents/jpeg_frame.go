package documents

import (
	"bufio"
	"encoding/binary"
	"io"
)

// The JPEG markers that matter on the way to the frame's header.
const (
	markerPrefix      = 0xff
	markerBaseline    = 0xc0
	markerProgressive = 0xc2
	markerFirstBare   = 0xd0 // from here to markerLastBare, markers have no segment
	markerLastBare    = 0xd9
)

// readJPEGFrame reads the two facts that decide a JPEG's cost and that [image.DecodeConfig] leaves out:
// whether it is progressive, and how many samples it has for four pixels.
func readJPEGFrame(r *bufio.Reader) (progressive bool, samplesPerFour int64, err error) {
	for {
		marker, err := nextJPEGMarker(r)
		if err != nil {
			return false, 0, err
		}
		var length uint16
		if err := binary.Read(r, binary.BigEndian, &length); err != nil {
			return false, 0, err
		}
		size := max(int(length)-2, 0)
		if marker >= markerBaseline && marker <= markerProgressive {
			frame := make([]byte, size)
			_, err := io.ReadFull(r, frame)
			return marker == markerProgressive, countSamples(frame), err
		}
		if _, err := r.Discard(size); err != nil {
			return false, 0, err
		}
	}
}

// nextJPEGMarker returns the next marker that has a segment. Like the decoder, it skips stray bytes.
func nextJPEGMarker(r *bufio.Reader) (byte, error) {
	var previous byte
	for {
		b, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		hasSegment := b != 0 && b != markerPrefix && (b < markerFirstBare || b > markerLastBare)
		if previous == markerPrefix && hasSegment {
			return b, nil
		}
		previous = b
	}
}

// countSamples returns the samples for four pixels, rounded up, from the sampling factors of a frame's components.
func countSamples(frame []byte) int64 {
	const firstFactors, componentSize = 7, 3
	var all int64
	finest := int64(1)
	for i := firstFactors; i < len(frame); i += componentSize {
		samples := int64(frame[i]>>4) * int64(frame[i]&0xf)
		all += samples
		finest = max(finest, samples)
	}
	return (4*all + finest - 1) / finest
}
