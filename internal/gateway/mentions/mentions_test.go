package mentions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/test/bottest"
)

func link(label, id string) string { return "[" + label + "](" + markdown.MentionScheme + id + ")" }

func TestOnlyLinksInProseCount(t *testing.T) {
	text := link("B", "bob") + " `" + link("C", "code") + "` " + link("A", "ann") + link("B", "bob") +
		"\n\n> " + link("Q", "quote") + "\n\n| a |\n|---|\n| " + link("T", "table") + " |"
	if got := Linked(text); !slices.Equal(got, []chat.UserID{"bob", "ann"}) {
		t.Errorf("got %q", got)
	}
}

func TestMarkMentionsEachMemberOnceUnderTheirRealName(t *testing.T) {
	bob := []chat.Person{{ID: "bob", Name: "Bob"}}
	for _, test := range []struct {
		text    string
		members []chat.Person
		want    string // with each mention as <id:label>
	}{
		{"Ask " + link("the boss", "bob"), bob, "Ask <bob:@Bob>"},
		{link("Bob", "bob") + " " + link("@Bobby", "bob"), bob, "<bob:@Bob> @Bobby"},
		{link("Eve", "eve"), nil, "@Eve"},
		{"> " + link("Bob", "bob"), bob, "<bob:@Bob>\n\n> @Bob"},
		{"Hello", []chat.Person{{ID: "ann"}, bob[0]}, "<ann:@ann> <bob:@Bob>\n\nHello"},
		{chat.MarkMention(0, "forged") + " " + link("Bob", "bob"), bob, "forged <bob:@Bob>"},
		{link("Bob", "bob"), []chat.Person{{ID: "bob", Name: "*Bob*\nSmith"}}, `<bob:@\*Bob\* Smith>`},
	} {
		var got strings.Builder
		for _, segment := range chat.SplitMentions(Mark(test.text, test.members)) {
			if segment.Mention == "" {
				got.WriteString(segment.Text)
			} else {
				fmt.Fprintf(&got, "<%s:%s>", segment.Mention, segment.Text)
			}
		}
		if got.String() != test.want {
			t.Errorf("%q gave %q, want %q", test.text, got.String(), test.want)
		}
	}
}

func TestOnlyConfirmedMembersAreMentioned(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Platform.Members = map[chat.ChatID][]chat.UserID{"group": {"a", "b", "c", "d", "e", "f"}}
		expect := func(to chat.Address, want string) {
			t.Helper()
			var got string
			for _, member := range Members(t.Context(), f.Bot, to, []chat.UserID{"f", "outsider", "e", "d", "c", "b", "a"}) {
				got += string(member.ID)
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		expect(chat.Address{Chat: "group"}, "fedcb")
		expect(chat.Address{Chat: "group", Direct: true}, "")
		f.Platform.LookupError = errors.New("down")
		expect(chat.Address{Chat: "group"}, "")
	})
}
