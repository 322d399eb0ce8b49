package markdown

import "testing"

func TestCloseFence(t *testing.T) {
	for source, added := range map[string]string{
		"text": "", "```go\nx\n```": "", "```x``` y": "", "```go\nx": "\n```", "````\n```\nx": "\n````", "- a\n  ~~~\n  x": "\n  ~~~",
	} {
		if got := CloseFence(source); got != source+added {
			t.Errorf("%q became %q", source, got)
		}
	}
}
