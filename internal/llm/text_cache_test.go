package llm

import (
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

func TestTextCacheEncodesATextOnceWhilePromptsHaveIt(t *testing.T) {
	history := strings.Repeat("h", minCachedText)
	summary := strings.Repeat("s", maxCachedText)
	short := history[1:]
	huge := summary + "s"
	var cache TextCache
	for i, prompt := range []struct {
		texts       []string
		wantEncoded int
	}{
		{[]string{history, history}, 1},
		{[]string{strings.Clone(history)}, 0},
		{[]string{history, short, short, huge, huge}, 4},
		{[]string{summary}, 1},
		{[]string{summary, history}, 1}, // the prompt before had dropped it
	} {
		cache.beginPrompt()
		encoded := 0
		for _, text := range prompt.texts {
			got := cache.JSON(text, func(text string) []byte {
				encoded++
				return []byte(`"` + text + `"`)
			})
			if string(got) != `"`+text+`"` {
				t.Errorf("prompt %d: a text of %d bytes gave %.20q", i, len(text), got)
			}
			if got, want := cache.estimateTokens(text), transcript.EstimateTokens(text); got != want {
				t.Errorf("prompt %d: estimated %d tokens, want %d", i, got, want)
			}
		}
		if encoded != prompt.wantEncoded {
			t.Errorf("prompt %d: encoded %d texts, want %d", i, encoded, prompt.wantEncoded)
		}
	}
}

func TestTrimKeepsOnlyTheLatestPrompt(t *testing.T) {
	old := strings.Repeat("o", minCachedText)
	latest := strings.Repeat("l", 2*minCachedText)
	var cache TextCache
	for _, text := range []string{old, latest} {
		cache.beginPrompt()
		cache.JSON(text, func(string) []byte { return make([]byte, 100) })
	}
	if got, want := cache.Trim(), int64(len(latest)+100); got != want {
		t.Errorf("the cache counts %d bytes, want %d", got, want)
	}
	if kept := cache.JSON(old, func(string) []byte { return nil }); kept != nil {
		t.Error("the cache still has the older prompt's JSON")
	}
}
