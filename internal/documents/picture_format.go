package documents

import (
	"errors"
	"fmt"
	"io"
	"regexp"
)

// ErrPictureFormat is the verdict on a picture in a format that is recognised, but cannot be decoded.
var ErrPictureFormat = errors.New("only PNG, JPEG, GIF, WebP and BMP pictures can be shown")

// pictureFormats recognises formats by their first bytes, each of which is matched as the rune with its number.
var pictureFormats = []struct {
	name      string
	signature *regexp.Regexp
	decodable bool
}{
	{"PNG", regexp.MustCompile(`^\x89PNG`), true},
	{"JPEG", regexp.MustCompile(`^\xff\xd8\xff`), true},
	{"GIF", regexp.MustCompile(`^GIF8[79]a`), true},
	{"WebP", regexp.MustCompile(`(?s)^RIFF....WEBP`), true},
	{"BMP", regexp.MustCompile(`(?s)^BM....\x00{4}`), true},
	{"HEIC", regexp.MustCompile(`(?s)^....ftyp(hei[cxms]|mif1)`), false},
	{"AVIF", regexp.MustCompile(`(?s)^....ftypavi[fs]`), false},
	{"TIFF", regexp.MustCompile(`^(II\*\x00|MM\x00\*)`), false},
}

// PictureFormat returns the name of a picture's format, or "" for a file that is no picture.
// If the picture cannot be decoded, it also returns an [ErrPictureFormat] that names the format.
func PictureFormat(file io.ReaderAt) (string, error) {
	var head [16]byte
	n, _ := file.ReadAt(head[:], 0) // a short head matches nothing that it should not
	runes := make([]rune, n)
	for i := range runes {
		runes[i] = rune(head[i])
	}
	for _, format := range pictureFormats {
		if !format.signature.MatchString(string(runes)) {
			continue
		}
		if !format.decodable {
			return format.name, fmt.Errorf("its format is %s, and %w", format.name, ErrPictureFormat)
		}
		return format.name, nil
	}
	return "", nil
}
