package turns

import (
	"testing"

	"gatewayd/internal/gateway/i18n"
)

func TestGrowingTextJoinsLikeParagraphs(t *testing.T) {
	var g growingText
	for _, step := range [][2]string{
		{"", "a"}, {"", "ab"}, {"ab", ""}, {"ab", "c"}, {"ab", "cd"}, {"ab", "cd"}, {"ab", "x"}, {"ab", ""}, {"ab", "xy"}, {"ab xy", "xyz"},
	} {
		if got, want := g.join(step[0], step[1]), i18n.Paragraphs(step[0], step[1]); got != want {
			t.Errorf("%q gives %q, want %q", step, got, want)
		}
	}
}
