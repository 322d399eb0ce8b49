package knowledge

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
)

// Only files with these endings are read, so that settings and keys that lie beside documents stay out of answers.
var (
	documentEndings = []string{".pdf", ".docx", ".docm", ".doc", ".xlsx", ".xlsm", ".xls", ".pptx", ".pptm", ".ppt"}
	textEndings     = []string{".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".org", ".csv", ".tsv"}
	htmlEndings     = []string{".html", ".htm"}
)

// Readable reports whether [ReadFile] reads a file with this name.
func Readable(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return slices.Contains(documentEndings, ending) || slices.Contains(textEndings, ending) || slices.Contains(htmlEndings, ending)
}

// ErrUnreadableKind is the refusal of a file that is not [Readable].
const ErrUnreadableKind = documents.Refusal("only PDF, Word, Excel, PowerPoint, Markdown, HTML, CSV and text files are read")

// Read returns a file's text.
func (f Folder) Read(ctx context.Context, entry Entry) (string, error) {
	return detached(ctx, func(ctx context.Context) (string, error) { return f.read(ctx, entry) })
}

func (f Folder) read(ctx context.Context, entry Entry) (string, error) {
	name, err := url.PathUnescape(entry.Key)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case err != nil && isLink(root, name):
		return "", documents.Refusal("it is a link that leads nowhere or out of the folder")
	case err != nil:
		return "", withoutPath(err)
	case info.IsDir():
		return "", documents.Refusal("it is a link to a folder; list that folder in paths")
	case !info.Mode().IsRegular() || !Readable(name):
		return "", ErrUnreadableKind
	}
	file, err := root.Open(name)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	return ReadFile(ctx, f.Reader, file, name)
}

func isLink(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// ReadFile returns as Markdown a file whose name is [Readable]. Its errors are those of [Source.Read].
func ReadFile(ctx context.Context, reader *documents.Reader, file *os.File, name string) (string, error) {
	ending := strings.ToLower(path.Ext(name))
	if slices.Contains(textEndings, ending) {
		return readText(file, ending)
	}
	if slices.Contains(htmlEndings, ending) {
		return readHTML(ctx, file)
	}
	document, err := reader.Read(ctx, file)
	switch {
	case documents.IsVerdict(err):
		return "", documents.Refusal(err.Error())
	case err == nil && !document.HasText && len(document.Scans) > 0:
		return "", documents.Refusal("it is a scan, with no text; run it through text recognition")
	}
	return document.Markdown, err
}

func readText(file *os.File, ending string) (string, error) {
	content, err := io.ReadAll(io.NewSectionReader(file, 0, documents.MaxText+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(content) > documents.MaxText {
		return "", documents.Refusal(fmt.Sprintf("it has more than %d MB of text; split it", documents.MaxText>>20))
	}
	encoding, err := tools.DetectEncoding(content)
	if err == nil {
		content, err = encoding.NewDecoder().Bytes(content)
	}
	if err != nil {
		return "", documents.Refusal(err.Error())
	}
	switch ending {
	case ".csv":
		return asTable(string(content), ',')
	case ".tsv":
		return asTable(string(content), '\t')
	}
	return string(content), nil
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ", "\r", " ")

// asTable returns separated values as a Markdown table, so that each of its chunks has the header.
func asTable(text string, separator rune) (string, error) {
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.LazyQuotes = true
	var table strings.Builder
	for first := true; ; first = false {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return table.String(), nil
		}
		if err != nil {
			return "", documents.Refusal(err.Error())
		}
		for _, cell := range row {
			table.WriteString("| " + cellEscaper.Replace(cell) + " ")
		}
		table.WriteString("|\n")
		if first {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
}
