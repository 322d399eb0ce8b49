package knowledge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		markdown string
		want     []string // each as "section|page|text"
	}{
		"headings nest": {
			"Intro\n# A\none\n## B ##\ntwo\n\nthree\n# C\nfour",
			[]string{"|0|Intro", "A|0|one", "A > B|0|two\n\nthree", "C|0|four"},
		},
		"a section goes on over a page": {"[Page 1]\n# A\none\n[Page 2]\ntwo", []string{"A|1|one", "A|2|two"}},
		"a comment in code":             {"# A\n```sh\n# note\n\nls\n```\nend", []string{"A|0|```sh\n# note\n\nls\n```\n\nend"}},
		"underlined, saved on Windows":  {"A\r\n===\r\none\r\n\r\nB\r\n---\r\ntwo\r\n", []string{"A|0|one", "A > B|0|two"}},
		"front matter":                  {"---\ntitle: T\n---\n# A\none", []string{"|0|title: T", "A|0|one"}},
		"headings with no text":         {"# A\n## B\n## C", []string{"A > B|0|B", "A > C|0|C"}},
	} {
		t.Run(name, func(t *testing.T) {
			chunks, err := split(c.markdown)
			must(t, err)
			var got []string
			for _, chunk := range chunks {
				got = append(got, fmt.Sprintf("%s|%d|%s", chunk.Section, chunk.Page, chunk.Text))
			}
			equal(t, got, c.want)
		})
	}
}

const tableHeader = "| City | Limit |\n|---|---|"

func table(rows int) string {
	text := tableHeader
	for i := range rows {
		text += fmt.Sprintf("\n| city%d | %d yuan a night |", i, i)
	}
	return text
}

func TestTableStaysWholeWithItsIntroduction(t *testing.T) {
	chunks, err := split("Hotels:\n" + table(150) + "\n\nAsk first.")
	must(t, err)
	equal(t, len(chunks), 2)
	equal(t, chunks[0].Text, "Hotels:\n\n"+table(150))
}

func TestLongTableIsCutBetweenRowsUnderItsHeader(t *testing.T) {
	chunks, err := split(table(1000))
	must(t, err)
	joined := tableHeader
	for _, chunk := range chunks {
		rows, ok := strings.CutPrefix(chunk.Text, tableHeader)
		if !ok || len(rows) > maxChunk+1 {
			t.Fatalf("got the chunk %q", chunk.Text)
		}
		joined += rows
	}
	equal(t, joined, table(1000))
}

func TestSplitLosesNoWordAndBoundsEveryChunk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"\n", "\n\n", "\n# ", "\n### ", "\n```\n", "\n| a |\n|---|\n", "|", "\n---\n", "\n[Page 2]\n", "\n<table>", "</table>", "。", ". ",
		strings.Repeat("长", 900), strings.Repeat("word ", 300),
	}
	for range 200 {
		text := "start"
		var words []string
		for i := range random.IntN(40) {
			word := string(rune(0x5000 + i))
			words = append(words, word)
			text += pieces[random.IntN(len(pieces))] + word + pieces[random.IntN(len(pieces))]
		}
		chunks, err := split(text)
		must(t, err)
		var all strings.Builder
		for _, chunk := range chunks {
			if len(chunk.Text) > maxWhole || !utf8.ValidString(chunk.SearchText()) {
				t.Fatalf("got the chunk %q", chunk.Text)
			}
			all.WriteString(chunk.SearchText())
		}
		for _, word := range words {
			if !strings.Contains(all.String(), word) {
				t.Fatalf("lost %s of %q", word, text)
			}
		}
	}
}
