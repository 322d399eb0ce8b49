package turns

import (
	"bufio"
	"errors"
	"io"
	"path"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// contentToSend returns a file's content as it is sent. A table in UTF-8 gains a byte order mark, without
// which Excel reads it in the system's code page. Every other file is sent as it is.
func contentToSend(name string, file io.ReaderAt, size int64) *io.SectionReader {
	extension := strings.ToLower(path.Ext(name))
	if (extension == ".csv" || extension == ".tsv") && needsByteOrderMark(io.NewSectionReader(file, 0, size)) {
		return io.NewSectionReader(markedFile{file}, 0, int64(len(byteOrderMark))+size)
	}
	return io.NewSectionReader(file, 0, size)
}

// A markedFile reads as a byte order mark followed by the file.
type markedFile struct{ file io.ReaderAt }

func (m markedFile) ReadAt(p []byte, offset int64) (int, error) {
	const markSize = int64(len(byteOrderMark))
	copied := copy(p, byteOrderMark[min(offset, markSize):])
	n, err := m.file.ReadAt(p[copied:], max(offset-markSize, 0))
	return copied + n, err
}

// needsByteOrderMark reports whether a text is valid UTF-8, is more than ASCII, and has no such mark yet.
func needsByteOrderMark(text io.Reader) bool {
	runes := bufio.NewReader(text)
	beyondASCII := false
	for first := true; ; first = false {
		r, size, err := runes.ReadRune()
		if err != nil {
			return beyondASCII && errors.Is(err, io.EOF)
		}
		if (r == utf8.RuneError && size == 1) || (first && string(r) == byteOrderMark) {
			return false
		}
		beyondASCII = beyondASCII || size > 1
	}
}
