package filetext

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/documents"
)

// maxLine is the length beyond which a line counts as several, so that paging can reach
// every byte of a file that is one huge line.
const maxLine = 16 << 10

// Line is one line of a text.
type Line struct {
	Number int    // counted from 1
	Text   string // in UTF-8, with its ending
	// Damaged means that Text has a question mark in the place of bytes that are not UTF-8.
	Damaged bool
	// Page is the page of a PDF that the line is on, and zero in any other file. StartsPage is set on the page's mark.
	Page       int
	StartsPage bool
}

// Lines iterates over the lines. It ends with an error if ctx ends or the file cannot be read.
func (t *Text) Lines(ctx context.Context) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		isPDF := t.document != nil && t.document.Pages > 0
		var line Line
		for t.lines.Scan() {
			if ctx.Err() != nil {
				yield(Line{}, context.Cause(ctx))
				return
			}
			line.Number++
			line.Damaged = !utf8.Valid(t.lines.Bytes())
			line.Text = strings.ToValidUTF8(t.lines.Text(), "?")
			line.StartsPage = isPDF && line.Text == documents.PageMark(line.Page+1)
			if line.StartsPage {
				line.Page++
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := t.lines.Err(); err != nil {
			yield(Line{}, err)
		}
	}
}

func scanLines(text io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(text)
	lines.Split(splitLines)
	return lines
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
