package feishu

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	emulator "gatewayd/test/feishu"
)

func TestDefuseMentions(t *testing.T) {
	for _, tag := range []string{
		`<at user_id="all">`, `<AT id=all>`, "<aT\nid=all>", "<at\u3000id=all>", `<at>`, `<at/>`, `<at`, `< at id = all>`, "<\u200bat\tids=a,b>",
	} {
		if got, want := escapeMentions("<"+tag), "<＜"+tag[1:]; got != want {
			t.Errorf("%q became %q", tag, got)
		}
	}
	for _, innocent := range []string{"#include <atomic>", `<attr id="x">`, "<at_exit>", "x < at most 3", "if n < atom = 1", "</at>", "<a t>"} {
		if got := escapeMentions(innocent); got != innocent {
			t.Errorf("%q became %q", innocent, got)
		}
	}
}

func TestSplitByTablesWithStableKeys(t *testing.T) {
	var a Adapter
	reply := chat.Reply{Key: strings.Repeat("long key ", 20), Text: strings.Repeat("| a | b |\n| - | - |\n| 1 | 2 |\n\n", 8)}
	parts := a.Split(reply)
	if diff := cmp.Diff(parts, a.Split(reply)); diff != "" || len(parts) != 3 {
		t.Fatalf("%d parts; a second split differs by: %s", len(parts), diff)
	}
	reply.Key += "2"
	keys := map[string]bool{}
	for _, p := range append(parts, a.Split(reply)...) {
		if keys[p.Key] || len(p.Key) > 50 || markdown.CountTables(p.Text) > 3 {
			t.Errorf("part %+v", p)
		}
		keys[p.Key] = true
	}
	if blank := a.Split(chat.Reply{Key: "k", Text: " \n"}); len(blank) > 0 {
		t.Errorf("a blank reply has parts: %+v", blank)
	}
}

func TestPartsFitHoweverTheyEncode(t *testing.T) {
	s := start(t)
	for _, unit := range []string{"字", "<", "&", `"`, `\`, "😀", "\u2028x", "\x01", "<at "} {
		s.mustDeliver(s.Split(chat.Reply{Key: unit, To: s.toAlice(), Text: "x" + strings.Repeat(unit, 31_000/len(unit))})...)
	}
	if refusals := s.platform.Refusals(); len(refusals) > 0 {
		t.Errorf("refused: %v", refusals)
	}
}

func BenchmarkSplit(b *testing.B) {
	var a Adapter
	for name, paragraphs := range map[string]int{"short": 1, "100KB": 1500} {
		reply := chat.Reply{Key: "k", Text: strings.Repeat("网关把很长的回答 **完整地** 送到聊天里, a < b.\n\n", paragraphs)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				a.Split(reply)
			}
		})
	}
}

func TestTablesAndCodeGoInCardsAndFallBack(t *testing.T) {
	s := start(t)
	const table = "| a | b |\n| - | - |\n| 1 | 2 |"
	for n, c := range []struct {
		text        string
		refusals    int
		messageType string
	}{
		{"a | b", 0, "post"}, {table, 0, "interactive"}, {"```\ncode\n```", 0, "interactive"}, {table, 1, "post"}, {table, 2, "text"},
	} {
		if c.refusals > 0 {
			s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeCreate, Code: 230099, Msg: "ErrCode: 11310", Times: c.refusals})
		}
		s.mustDeliver(s.Split(chat.Reply{Key: fmt.Sprint(n), To: s.toAlice(), Text: c.text})...)
		if m := botMessages(s.dm)[n]; m.Type != c.messageType || (m.Type != "text" && m.Text != c.text) {
			t.Errorf("after %d refusals, %q arrived as %+v", c.refusals, c.text, m)
		}
	}
}
