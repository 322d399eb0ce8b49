// Package filetext gives a workspace's files to a model as text. Attachments, read_file, search_files and
// web_fetch all read through it, so they agree on a file's lines. A PDF or an Office file reads as Markdown.
package filetext

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// Options say how a file is read.
type Options struct {
	// Documents decodes PDF and Office files. If it is nil, they count as binary.
	Documents tools.DocumentReader
	// Encoding names the encoding of a text file, as a web page would. If it is empty, the file's first bytes decide.
	Encoding string
}

// Text is an open file whose lines can be read once, by [Text.Lines] or by [Text.Window].
type Text struct {
	// Assumed names the encoding that was guessed for a file that is not Unicode. It is empty for any other file.
	Assumed string
	// Size is that of the file, in bytes.
	Size int64

	file  *os.File
	lines *bufio.Scanner
	// document is nil for a text file.
	document *document
}

// Open opens a text file or a document. Its errors are worded for a model. The caller closes the result.
func Open(ctx context.Context, dir workspace.Dir, name string, options Options) (*Text, error) {
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	t := &Text{file: file, Size: info.Size()}
	err = t.start(ctx, dir.ExtractedFrom(name, info), options)
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Text) start(ctx context.Context, extracted workspace.Extracted, options Options) error {
	head, err := io.ReadAll(io.NewSectionReader(t.file, 0, tools.SniffBytes))
	if err != nil {
		return err
	}
	if options.Documents != nil && documents.MayBeDocument(head) {
		d := &document{file: t.file, reader: options.Documents, extracted: extracted}
		markdown, err := d.open(ctx)
		if err == nil {
			t.document = d
			t.lines = scanLines(markdown)
			return nil
		}
		if !errors.Is(err, documents.ErrNotDocument) {
			return err
		}
	}
	return t.startText(head, options.Encoding)
}

func (t *Text) startText(head []byte, encodingName string) error {
	if encodingName != "" {
		named, err := tools.NamedEncoding(encodingName)
		if err != nil {
			return err
		}
		t.lines = scanLines(named.Reader(t.file))
		return nil
	}
	detected, err := tools.DetectEncoding(head)
	if err != nil {
		return err
	}
	t.Assumed = tools.AssumedEncoding(detected)
	t.lines = scanLines(detected.NewDecoder().Reader(t.file))
	return nil
}

// Close closes the file.
func (t *Text) Close() {
	t.file.Close()
	if t.document != nil && t.document.saved != nil {
		t.document.saved.Close()
	}
}

// IsDocument reports whether the file is a PDF or an Office file.
func (t *Text) IsDocument() bool { return t.document != nil }

// Scans returns how many of a PDF's pages are pictures without text.
func (t *Text) Scans() int {
	if t.document == nil {
		return 0
	}
	return len(t.document.Scans)
}
