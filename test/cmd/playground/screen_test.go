package main

import (
	"strings"
	"testing"

	"gatewayd/test/feishu"
)

func TestScreenShowsVersionsOfAMessage(t *testing.T) {
	long := strings.Repeat("word ", 10) + "end"
	for name, c := range map[string]struct {
		interactive bool
		versions    []string // all but the last are still being typed
		want        string
	}{
		"growing":     {true, []string{"", "One", "One two", "One two"}, "bot> One two\n"},
		"placeholder": {true, []string{"…", "One", "One two"}, "bot> …\nbot (edited)> One two\n"},
		"rewritten":   {true, []string{long, "Other", "Final"}, "bot> " + long + "\nbot (edited)> Final\n"},
		"piped":       {false, []string{"…", "One", "Final"}, "bot> Final\n"},
		"escapes":     {false, []string{"a\x1b[2J\rb"}, "bot> a[2Jb\n"},
	} {
		var out strings.Builder
		s := newScreen(&out, c.interactive)
		for i, text := range c.versions {
			s.show([]botMessage{
				{label: "bot", Message: feishu.Message{ID: "answer", Text: text, Streaming: i < len(c.versions)-1}},
			})
		}
		s.endLine()
		if out.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
		}
	}
}
