package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"gatewayd/internal/tools"
)

// maxLine is the length beyond which a line counts as several, so that paging can reach
// every byte of a file that is one huge line.
const maxLine = 16 << 10

// scanLines returns a scanner of a text file's lines, in UTF-8 and with their endings.
func scanLines(file io.Reader) (*bufio.Scanner, error) {
	buffered := bufio.NewReaderSize(file, tools.SniffBytes)
	start, err := buffered.Peek(tools.SniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	charset, err := tools.DetectEncoding(start)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(charset.NewDecoder().Reader(buffered))
	lines.Split(splitLines)
	return lines, nil
}

// splitLines is a [bufio.SplitFunc] that keeps line endings, and splits a line longer than maxLine between characters.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	var end int
	newline := bytes.IndexByte(data[:min(len(data), maxLine)], '\n')
	switch {
	case newline >= 0:
		end = newline + 1
	case len(data) > maxLine:
		end = maxLine
		for end > maxLine-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
	case atEOF && len(data) > 0:
		end = len(data)
	default:
		return 0, nil, nil
	}
	return end, data[:end], nil
}
