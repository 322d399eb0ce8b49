//go:build unix

package growth

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"gatewayd/internal/knowledge"
)

const (
	vocabulary          = 50_000
	characters          = 3500
	wordsPerChunk       = 160 // about a kilobyte in either language
	sectionsPerDocument = 50
)

// A writer makes up text whose words, and whose Chinese characters, are as unevenly common as in real text.
type writer struct {
	words   *rand.Zipf
	chinese bool
}

func newWriter(seed uint64, chinese bool) writer {
	return writer{words: rand.NewZipf(rand.New(rand.NewPCG(seed, 1)), 1.05, 2, vocabulary-1), chinese: chinese}
}

var chineseWords = func() []string {
	common := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.05, 10, characters-1)
	words := make([]string, vocabulary)
	for i := range words {
		words[i] = string([]rune{'一' + rune(common.Uint64()), '一' + rune(common.Uint64())})
	}
	return words
}()

func (w writer) text(words int) string {
	var text strings.Builder
	for i := range words {
		switch word := w.words.Uint64(); {
		case !w.chinese:
			text.WriteString("wo" + strconv.FormatUint(word, 36) + " ")
		case i%8 == 7:
			text.WriteString(chineseWords[word] + "。")
		default:
			text.WriteString(chineseWords[word])
		}
	}
	return text.String()
}

// A corpus is a source with so many chunks. Every other document is in Chinese.
type corpus int

func (corpus) Name() string { return "corpus" }

func (c corpus) List(context.Context, string) (listing knowledge.Listing, _ error) {
	for n := range int(c) / sectionsPerDocument {
		listing.Entries = append(listing.Entries, knowledge.Entry{Key: strconv.Itoa(n), Version: "1"})
	}
	return listing, nil
}

func (corpus) Read(_ context.Context, entry knowledge.Entry) (string, error) {
	n, err := strconv.ParseUint(entry.Key, 10, 64)
	w := newWriter(n, n%2 == 1)
	var text strings.Builder
	for range sectionsPerDocument {
		fmt.Fprintf(&text, "# %s\n\n%s\n\n", w.text(3), w.text(wordsPerChunk))
	}
	return text.String(), err
}

// A randomEmbedder gives vectors of a usual length, at once.
type randomEmbedder struct{}

func (randomEmbedder) Name() string { return "random" }

func (randomEmbedder) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for range texts {
		vector := make([]float32, 1024)
		for i := range vector {
			vector[i] = rand.Float32() - 0.5
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}
