// Package office turns Word, Excel and PowerPoint files into Markdown.
//
// It bounds what it reads and writes, but a hostile file can still take much time and memory,
// so the daemon calls it only in a child process.
package office

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/richardlehane/mscfb"
)

// These errors are verdicts on a file. Their texts are written to be shown to a person or a model.
var (
	ErrNotOffice = errors.New("it is not a Word, Excel or PowerPoint file")
	ErrLocked    = errors.New("it is protected by a password; save a copy without one")
	ErrOldFormat = errors.New("it is in an old binary format")
	ErrTooLarge  = errors.New("it is too large once unpacked")
	ErrDamaged   = errors.New("it is damaged")
)

// The first bytes of the two containers that Office uses.
const (
	zipSignature      = "PK\x03\x04"
	compoundSignature = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
)

// HasSignature reports whether a file that starts with these bytes may be an Office file. Any zip archive may.
func HasSignature(start []byte) bool {
	return bytes.HasPrefix(start, []byte(zipSignature)) || bytes.HasPrefix(start, []byte(compoundSignature))
}

// Read returns a docx, xlsx or pptx file as Markdown, whatever the file's name. Every error wraps one of this
// package's errors. Text beyond [MaxOutput] is left out, and a last line says so.
func Read(file io.ReaderAt, size int64) (string, error) {
	start := make([]byte, len(compoundSignature))
	_, _ = file.ReadAt(start, 0) // a file that is too short has no signature
	if !HasSignature(start) {
		return "", ErrNotOffice
	}
	if string(start) == compoundSignature {
		return "", compoundFileError(file)
	}
	out := &output{}
	err := readArchive(file, size, out)
	switch {
	case err == nil, errors.Is(err, errOutputFull):
		return out.String(), nil
	case errors.Is(err, ErrNotOffice), errors.Is(err, ErrTooLarge):
		return "", err
	}
	return "", fmt.Errorf("%w: %w", ErrDamaged, err)
}

func readArchive(file io.ReaderAt, size int64, out *output) error {
	a, err := openArchive(file, size)
	if err != nil {
		return err
	}
	main, err := a.mainPart()
	if err != nil {
		return err
	}
	root, err := a.rootName(main)
	if err != nil {
		return err
	}
	switch root {
	case "document":
		return readWord(a, main, out)
	case "presentation":
		return readPresentation(a, main, out)
	case "workbook":
		return readWorkbook(a, main, out)
	}
	return ErrNotOffice
}

// compoundFileError says why a file in Microsoft's compound format is not read. It holds either an old document or a locked new one.
func compoundFileError(file io.ReaderAt) error {
	container, err := mscfb.New(file)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	has := map[string]bool{}
	for _, stream := range container.File {
		if len(stream.Path) == 0 { // any other belongs to an embedded document
			has[stream.Name] = true
		}
	}
	switch {
	case has["EncryptedPackage"]: // a locked file may also hold a notice in the old format
		return ErrLocked
	case has["WordDocument"]:
		return fmt.Errorf("%w (doc); save it as docx", ErrOldFormat)
	case has["Workbook"], has["Book"]:
		return fmt.Errorf("%w (xls); save it as xlsx", ErrOldFormat)
	case has["PowerPoint Document"]:
		return fmt.Errorf("%w (ppt); save it as pptx", ErrOldFormat)
	}
	return ErrNotOffice
}
