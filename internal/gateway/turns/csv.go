package turns

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// contentToSend returns a file's content as it is sent. A table is made ready for a spreadsheet: a cell that would be
// taken for a formula gains an apostrophe, and UTF-8 gains the byte order mark without which Excel reads it in the
// system's code page. Every other file is sent as it is.
func contentToSend(name string, file io.ReaderAt, size int64) *io.SectionReader {
	content := io.NewSectionReader(file, 0, size)
	delimiters, isTable := cellDelimiters[strings.ToLower(path.Ext(name))]
	if !isTable {
		return content
	}
	if offsets := findFormulas(io.NewSectionReader(file, 0, size), delimiters); len(offsets) > 0 {
		content = io.NewSectionReader(escapedFile{file, offsets}, 0, size+int64(len(offsets)))
	}
	if needsByteOrderMark(io.NewSectionReader(file, 0, size)) {
		content = io.NewSectionReader(markedFile{content}, 0, int64(len(byteOrderMark))+content.Size())
	}
	return content
}

// cellDelimiters has the bytes that end a cell, by a table's extension. The reader's locale decides which one splits a CSV file.
var cellDelimiters = map[string]string{".csv": ",;\t\r\n", ".tsv": "\t\r\n"}

// signedValue matches the cells that start like a formula but calculate nothing: a number with its sign, currency
// or unit, and a row of dashes.
var signedValue = regexp.MustCompile(`^([-+]\p{Sc}? ?[.,]?\d([\d.,% \pL\p{Sc}]|[eE][-+]\d)*|[-+]+ *)$`)

// maxCellStart is how many bytes of a cell are judged. No number is as long.
const maxCellStart = 64

func isFormula(cellStart []byte) bool {
	if bytes.HasPrefix(bytes.TrimSpace(cellStart), []byte("=")) {
		return true
	}
	if len(cellStart) == 0 || strings.IndexByte("+-@", cellStart[0]) < 0 {
		return false
	}
	return len(cellStart) == maxCellStart || !signedValue.Match(cellStart)
}

// findFormulas returns the offsets of the cells that a spreadsheet would take for formulas. It works on bytes,
// which is right for every encoding that extends ASCII. It finds none in UTF-16.
func findFormulas(table io.Reader, delimiters string) (offsets []int32) {
	text := bufio.NewReader(table)
	var offset int32
	if mark, _ := text.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		skipped, _ := text.Discard(len(mark))
		offset = int32(skipped)
	} else if bytes.HasPrefix(mark, []byte("\xFF\xFE")) || bytes.HasPrefix(mark, []byte("\xFE\xFF")) {
		return nil
	}
	if line, _ := text.Peek(len("sep=|")); bytes.HasPrefix(bytes.ToLower(line), []byte("sep=")) { // Excel lets a file name its delimiter
		delimiters += string(line[len("sep="):])
	}
	var cell []byte
	start := offset
	isQuoted, inQuotes := false, false
	for ; ; offset++ {
		b, err := text.ReadByte()
		switch {
		case err != nil || (!inQuotes && strings.IndexByte(delimiters, b) >= 0):
			if isFormula(cell) {
				offsets = append(offsets, start)
			}
			if err != nil { // a file that cannot be read fails when it is copied
				return offsets
			}
			cell = cell[:0]
			start = offset + 1
			isQuoted = false
		case b == '"' && isQuoted:
			inQuotes = !inQuotes
		case b == '"' && offset == start:
			isQuoted, inQuotes = true, true
			start++
		case len(cell) < maxCellStart:
			cell = append(cell, b)
		}
	}
}

// An escapedFile reads as the file with an apostrophe before each of the offsets, which ascend.
type escapedFile struct {
	file    io.ReaderAt
	offsets []int32
}

func (e escapedFile) ReadAt(p []byte, offset int64) (int, error) {
	// Each apostrophe is moved along by those before it.
	placeOf := func(i int) int64 { return int64(e.offsets[i]) + int64(i) }
	next := sort.Search(len(e.offsets), func(i int) bool { return placeOf(i) >= offset })
	original := bufio.NewReader(io.NewSectionReader(e.file, offset-int64(next), int64(len(p))))
	for n := range p {
		if next < len(e.offsets) && placeOf(next) == offset+int64(n) {
			p[n] = '\''
			next++
			continue
		}
		b, err := original.ReadByte()
		if err != nil {
			return n, err
		}
		p[n] = b
	}
	return len(p), nil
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
