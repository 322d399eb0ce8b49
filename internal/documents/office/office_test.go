package office

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// parts holds the members of a zip by name.
type parts map[string]string

// rels returns a part of relationships. Each is written "kind target", and its kind is also its id.
func rels(links ...string) string {
	const relationshipTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
	text := `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	for _, link := range links {
		kind, target, _ := strings.Cut(link, " ")
		mode := ""
		if strings.Contains(target, ":") {
			mode = ` TargetMode="External"`
		}
		text += fmt.Sprintf(`<Relationship Id=%q Type="%s" Target=%q%s/>`, kind, relationshipTypes+kind, target, mode)
	}
	return text + "</Relationships>"
}

func pack(t testing.TB, main string, members parts) []byte {
	t.Helper()
	members["[Content_Types].xml"] = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`
	members["_rels/.rels"] = rels("officeDocument " + main)
	return zipOf(t, members)
}

func zipOf(t testing.TB, members parts) []byte {
	t.Helper()
	var file bytes.Buffer
	writer := zip.NewWriter(&file)
	for name, content := range members {
		member, err := writer.Create(name)
		if err == nil {
			_, err = io.WriteString(member, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (string, error) { return Read(bytes.NewReader(file), int64(len(file))) }

func expectText(t *testing.T, file []byte, want string) {
	t.Helper()
	if got, err := read(file); err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

// expectOrderly checks what must hold for any input.
func expectOrderly(t *testing.T, file []byte) {
	text, err := read(file)
	if err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNotOffice) {
		t.Errorf("unexpected error: %v", err)
	}
	if !utf8.ValidString(text) || len(text) > MaxOutput+200 {
		t.Errorf("the text is invalid or has %d bytes", len(text))
	}
}

// compoundFile returns the smallest file in Microsoft's compound format that has an empty stream of this name.
func compoundFile(stream string) []byte {
	const sector, free, endOfChain = 512, 0xFFFFFFFF, 0xFFFFFFFE
	file := make([]byte, 3*sector)
	put := func(at int, values ...uint32) {
		for i, value := range values {
			binary.LittleEndian.PutUint32(file[at+4*i:], value)
		}
	}
	copy(file, compoundSignature)
	put(24, 0x0003003E, 0x0009FFFE, 6)                      // version 3, and the sizes of sectors
	put(44, 1, 1, 0, 4096, endOfChain, 0, endOfChain, 0, 0) // the table of sectors is sector 0, and the directory sector 1
	put(sector, 0xFFFFFFFD, endOfChain)
	entry := func(at int, name string, kind byte, child uint32) {
		for i, unit := range utf16.Encode([]rune(name)) {
			binary.LittleEndian.PutUint16(file[at+2*i:], unit)
		}
		file[at+64] = byte(2*len(name) + 2)
		file[at+66] = kind
		put(at+68, free, free, child)
		put(at+116, endOfChain)
	}
	entry(2*sector, "Root Entry", 5, 1)
	entry(2*sector+128, stream, 2, free)
	return file
}

func TestRefusalsNameTheirCause(t *testing.T) {
	whole := docx(t, p("Hello"), parts{})
	for name, c := range map[string]struct {
		file []byte
		is   error
		says string
	}{
		"locked":      {compoundFile("EncryptedPackage"), ErrLocked, "password"},
		"doc":         {compoundFile("WordDocument"), ErrOldFormat, "save it as docx"},
		"xls":         {compoundFile("Workbook"), ErrOldFormat, "save it as xlsx"},
		"ppt":         {compoundFile("PowerPoint Document"), ErrOldFormat, "save it as pptx"},
		"xlsb":        {pack(t, "xl/workbook.bin", parts{}), ErrNotOffice, "save it as xlsx"},
		"odt":         {zipOf(t, parts{"content.xml": "", "META-INF/manifest.xml": ""}), ErrNotOffice, "save it as docx"},
		"another zip": {zipOf(t, parts{"notes.txt": "Hello"}), ErrNotOffice, "not a Word"},
		"text":        {[]byte("Hello"), ErrNotOffice, "not a Word"},
		"cut short":   {whole[:len(whole)/2], ErrDamaged, "damaged"},
		"bad XML":     {docx(t, "<p>", parts{}), ErrDamaged, "syntax"},
		"too deep":    {docx(t, strings.Repeat("<p>", 1000), parts{}), ErrDamaged, "nested"},
		"a zip bomb":  {docx(t, strings.Repeat(" ", smallXML), parts{}), ErrTooLarge, "zip bomb"},
	} {
		if _, err := read(c.file); !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", name, err, c.says)
		}
	}
}

func TestOutputIsCutWithANote(t *testing.T) {
	out := &output{}
	err := out.add(strings.Repeat("字", MaxOutput/2), "more")
	if text := out.String(); !errors.Is(err, errOutputFull) || !utf8.ValidString(text) || !strings.HasSuffix(text, "are read.]\n") {
		t.Errorf("got %v, and a text that ends in %q", err, text[len(text)-100:])
	}
}

func TestZipsFromOtherPrograms(t *testing.T) {
	expectText(t, pack(t, "/word/document2.xml", parts{
		`Word\Document2.xml`: `<?xml version="1.0" encoding="GBK"?><document><body>` + p("\xd6\xd0\xce\xc4") + `</body></document>`,
	}), "中文\n")
}
