package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds the config file, .env and each ${file:PATH}.
const maxFileSize = 1 << 20

// readText returns a file as UTF-8 with LF line ends, however an editor saved it.
func readText(path string) (string, *faultText) {
	data, err := readAtMost(path, maxFileSize+1)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", &faultText{"cannot be read: " + err.Error(), "check the path, and that this user may read it"}
	}
	if len(data) > maxFileSize {
		return "", &faultText{fmt.Sprintf("is larger than %d MiB", maxFileSize>>20), "check that this is the right file"}
	}
	data, _, err = transform.Bytes(utf.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", &faultText{"is not UTF-8 or UTF-16 text", "save it with the encoding UTF-8"}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

func readAtMost(path string, size int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, size))
	return data, errors.Join(err, f.Close())
}

// trim removes the spaces, and the invisible marks, that come along when text is pasted.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
