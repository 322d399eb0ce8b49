package history

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
)

func TestAnExcerptShowsTheWord(t *testing.T) {
	filler := strings.Repeat("İ长", 1000)
	for _, text := range []string{"Zebra", "Zebra" + filler, filler + "Zebra", filler + "\nZebra\n" + filler} {
		if got := excerpt(text, "zebra"); !strings.Contains(got, "Zebra") || strings.Contains(got, "\n") || len([]rune(got)) > excerptLength+2 {
			t.Errorf("got %q", got)
		}
	}
}

func TestAFullResultSaysHowToGoOn(t *testing.T) {
	var found assistant.SearchResult
	for i := range maxMessages + 1 {
		found.Messages = append(found.Messages, assistant.Message{At: time.UnixMilli(int64(1e12 - i)), Text: "zebra"})
	}
	lines := strings.Split(report(found, "zebra", time.UTC).Text, "\n")
	last, _, _ := strings.Cut(lines[maxMessages-1], " ")
	next, err := arguments{Query: "zebra", Before: last}.search(time.UTC)
	if err != nil || !next.Before.Equal(found.Messages[maxMessages-1].At) || !strings.Contains(lines[maxMessages], "There are more") {
		t.Errorf("got %+v and %v after %q", next, err, lines)
	}
}

func TestFaultySearchesAreRefused(t *testing.T) {
	for _, args := range []arguments{{Query: " "}, {Query: strings.Repeat("a ", maxWords+1)}, {Query: "a", Before: "yesterday"}} {
		if _, err := args.search(time.UTC); err == nil {
			t.Errorf("%+v was taken", args)
		}
	}
}
