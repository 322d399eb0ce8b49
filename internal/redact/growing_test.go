package redact

import (
	"math/rand/v2"
	"testing"
)

func TestGrowingAgreesWithPartial(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"secret-o", "ne", "secret-one", "-one-more", "-and", " ", "s", "late-secret", "文字"}
	for range 200 {
		r := New("secret-one", "one-more-and-more", "secret-one-and")
		growing := r.Growing()
		text := ""
		for range 40 {
			switch random.IntN(30) {
			case 0:
				text = text[:random.IntN(len(text)+1)]
			case 1:
				r.Add("late-secret")
			default:
				text += words[random.IntN(len(words))]
			}
			if got, want := growing.Partial(text), r.Partial(text); got != want {
				t.Fatalf("%q became %q, want %q", text, got, want)
			}
		}
	}
}
