package office

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	// maxXML bounds the unpacked size of a file's XML. A sheet of a million cells has about 40 MB.
	maxXML = 256 << 20
	// Beyond smallXML, the XML may be at most maxRatio times the size of the file. Real files stay under 50 times.
	smallXML = 16 << 20
	maxRatio = 200
)

// An archive is the zip of an Office file, whose members the format calls parts.
type archive struct {
	zip   *zip.Reader
	parts map[string]*zip.File // by partKey
}

// A relationship leads from one part to another, or to a URL.
type relationship struct {
	kind   string // the last word of its type, such as "styles"
	target string
}

// relationships are those of one part, by id.
type relationships map[string]relationship

// partKey ignores what the programs that write such files disagree on.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// isXML is false for pictures, videos and embedded files, which are never unpacked.
func isXML(name string) bool {
	extension := path.Ext(partKey(name))
	return extension == ".xml" || extension == ".rels" || extension == ".vml"
}

// openArchive goes by the sizes that the zip declares, since reading a part fails if it is larger.
func openArchive(file io.ReaderAt, size int64) (*archive, error) {
	reader, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	a := &archive{zip: reader, parts: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range reader.File {
		if isXML(part.Name) {
			a.parts[partKey(part.Name)] = part
			unpacked += min(part.UncompressedSize64, maxXML+1)
		}
	}
	switch {
	case a.parts["content.xml"] != nil && a.parts["meta-inf/manifest.xml"] != nil:
		return nil, fmt.Errorf("%w, but in the OpenDocument format; save it as docx, xlsx, pptx or PDF", ErrNotOffice)
	case a.parts["[content_types].xml"] == nil:
		return nil, ErrNotOffice
	case unpacked > maxXML:
		return nil, fmt.Errorf("%w: its text takes over %d MB", ErrTooLarge, maxXML>>20)
	case unpacked > smallXML && unpacked > maxRatio*uint64(size):
		return nil, fmt.Errorf("%w: it grows to over %d times its size, as a zip bomb does", ErrTooLarge, maxRatio)
	}
	return a, nil
}

func (a *archive) open(name string) (io.ReadCloser, error) {
	part := a.parts[partKey(name)]
	if part == nil {
		return nil, fmt.Errorf("the part %.100q is missing", name)
	}
	return part.Open()
}

// mainPart returns the name of the document, the workbook or the presentation.
func (a *archive) mainPart() (string, error) {
	links, err := a.relationshipsOf("")
	if err != nil {
		return "", err
	}
	main := links.first("officeDocument")
	switch {
	case main == "":
		return "", ErrNotOffice
	case !isXML(main):
		return "", fmt.Errorf("%w in XML; save it as xlsx", ErrNotOffice) // only xlsb has a binary main part
	}
	return main, nil
}

// relationshipsOf returns a part's relationships, with internal targets as full part names. The name "" is the whole archive.
func (a *archive) relationshipsOf(name string) (relationships, error) {
	folder, base := path.Split(name)
	root, err := a.parseOptional(folder + "_rels/" + base + ".rels")
	if err != nil {
		return nil, err
	}
	links := relationships{}
	for link := range root.each("Relationship") {
		target := link.attr("Target")
		if link.attr("TargetMode") != "External" {
			target = resolvePart(folder, target)
		}
		links[link.attr("Id")] = relationship{kind: path.Base(link.attr("Type")), target: target}
	}
	return links, nil
}

func resolvePart(folder, target string) string {
	if unescaped, err := url.PathUnescape(target); err == nil {
		target = unescaped
	}
	if strings.HasPrefix(target, "/") {
		return target[1:]
	}
	return path.Join(folder, target)
}

// all returns the targets of one kind, sorted.
func (r relationships) all(kind string) (targets []string) {
	for _, link := range r {
		if link.kind == kind {
			targets = append(targets, link.target)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// first returns a target of this kind, or "".
func (r relationships) first(kind string) string {
	if targets := r.all(kind); len(targets) > 0 {
		return targets[0]
	}
	return ""
}

// webLink returns the URL behind a hyperlink's id, or "" if it is not a web or mail address.
func (r relationships) webLink(id string) string {
	link, err := url.Parse(r[id].target)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto"}, link.Scheme) {
		return ""
	}
	return link.String()
}
