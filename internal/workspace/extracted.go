package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Extracted holds what has been decoded from one version of a document: its text, and pictures of its pages.
// These files are removed together with the document, and expire like the gateway's other files.
type Extracted struct {
	dir     Dir
	folder  string
	version string // begins the name of each file
}

// ExtractedFrom returns the place for what is decoded from a document that the caller has opened.
func (d Dir) ExtractedFrom(document string, info fs.FileInfo) Extracted {
	version := fmt.Appendf(nil, "%d %d", info.Size(), info.ModTime().UnixNano())
	return Extracted{dir: d.unrestricted(), folder: extractedFolderOf(document), version: shortHash(version, 4) + "-"}
}

func extractedFolderOf(document string) string {
	return path.Join(extractedFolder, shortHash([]byte(document), 8))
}

// Name returns the name, within the workspace, of the file that the caller knows as base.
func (e Extracted) Name(base string) string { return path.Join(e.folder, e.version+base) }

// Open opens a file that was saved for this version of the document.
func (e Extracted) Open(base string) (*os.File, error) {
	file, _, err := e.dir.OpenRegular(e.Name(base))
	return file, err
}

// Save writes a file, and removes those of the document's other versions.
func (e Extracted) Save(base string, write func(io.Writer) error) error {
	entries, _ := e.dir.ReadDir(e.folder) // the folder is missing at first
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), e.version) && !strings.HasPrefix(entry.Name(), draftPrefix) {
			_ = e.dir.Remove(path.Join(e.folder, entry.Name())) // a leftover only costs disk space until it expires
		}
	}
	return e.dir.ReplaceFunc(e.Name(base), write)
}

// removeExtracted removes what has been decoded from a file, or from any file below a folder.
func (d Dir) removeExtracted(name string) error {
	if info, err := d.Lstat(extractedFolder); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // nothing has been decoded here
	}
	if err := d.RemoveAll(extractedFolderOf(name)); err != nil {
		return err
	}
	if info, err := d.Lstat(name); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // nothing lies below it
	}
	entries, _ := d.ReadDir(name) // if the folder cannot be read, removing it reports the error
	for _, entry := range entries {
		if err := d.removeExtracted(path.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// removeSaved removes a file or folder that the gateway saved, and what has been decoded from it.
func (d Dir) removeSaved(name string) error {
	if err := d.removeExtracted(name); err != nil {
		return err
	}
	return d.RemoveAll(name)
}
