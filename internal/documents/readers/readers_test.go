package readers

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gatewayd/internal/documents"
	"gatewayd/internal/memlimit"
	"gatewayd/test/pdffile"
)

// The scenarios test these decoders in the real binary. Under the race detector, compiling the PDF engine takes minutes.
func TestMain(m *testing.M) {
	documents.RunChildIfAsked(Loaders())
	os.Exit(m.Run())
}

// BenchmarkHundredPages reads a PDF of full pages in a child process, with the engine compiled already.
func BenchmarkHundredPages(b *testing.B) {
	pages := make([]pdffile.Page, 100)
	for i := range pages {
		for line := range 50 {
			pages[i].Lines = append(pages[i].Lines, fmt.Sprintf("Clause %d.%d: the supplier delivers the goods within thirty days of the order.", i, line))
		}
	}
	path := filepath.Join(b.TempDir(), "contract.pdf")
	if err := os.WriteFile(path, pdffile.New(pages...), 0o600); err != nil {
		b.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	reader := documents.NewReader(documents.NewPool(memlimit.Unlimited()), b.TempDir())
	read := func() {
		if document, err := reader.Read(b.Context(), file); err != nil || document.Pages != len(pages) {
			b.Fatalf("read %d pages: %v", document.Pages, err)
		}
	}
	read()
	for b.Loop() {
		read()
	}
}
