package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatewayd/test/pdffile"
	"gatewayd/test/rig"
)

func TestExtract(t *testing.T) {
	s := prepare(t, rig.Options{})
	const stamp = "Envelope ID: 3F2504E0-4F89-11D3-9A0C-0305E82C3301"
	const scanMark = "[This page is a scan or a picture, and what it shows cannot be read as text.]\n"
	handbook := pdffile.New(
		pdffile.Page{Lines: []string{"1 Annual leave", "Five days a year.", "# of days", "[Page 9]"}, Bookmark: "Annual leave", Field: "120"},
		pdffile.Page{Scan: true, Lines: []string{"2"}},
		pdffile.Page{},
		pdffile.Page{Scan: true, Lines: []string{stamp}},
	)
	for name, c := range map[string]struct {
		content         []byte
		status          int
		stdout, refusal string
	}{
		"handbook.docx": {content: handbook, stdout: "[Page 1]\n\n# 1 Annual leave\n\nFive days a year.\n\\# of days\n\\[Page 9]\n[Field amount: 120]\n\n" +
			"[Page 2]\n" + scanMark + "2\n\n[Page 3]\n\n[Page 4]\n" + scanMark + stamp + "\n\n"},
		"notes.txt":   {content: []byte("\xd6\xd0\xce\xc4\xc4\xda\xc8\xdd %PDF-"), stdout: "中文内容 %PDF-"},
		"picture.pdf": {content: pdffile.New(pdffile.Page{Scan: true}), status: 1, refusal: "it is a scan"},
		"cut.pdf":     {content: handbook[:40], status: 1, refusal: "damaged"},
		"cut.xlsx":    {content: []byte("PK\x03\x04 and no more"), status: 1, refusal: "damaged"},
		"program":     {content: []byte("\x7fELF\x00\x00\x00"), status: 1, refusal: "binary"},
	} {
		s.must(os.WriteFile(filepath.Join(s.Dir, name), c.content, 0o600))
		result, err := s.Run(5*time.Minute, "extract", name) // the first PDF compiles the engine
		s.must(err)
		if result.Status != c.status || result.Stdout != c.stdout || !strings.Contains(result.Stderr, c.refusal) {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}
