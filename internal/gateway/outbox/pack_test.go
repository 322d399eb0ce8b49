package outbox

import (
	"fmt"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/redact"
)

// newPacker returns an outbox that is not running, which is enough to pack replies.
func newPacker() *Outbox {
	return &Outbox{options: Options{Bot: "main", Sender: &sender{}, Redact: redact.New(secret).String}}
}

func TestPackRedactsTextAndCardButNotTheCallersCard(t *testing.T) {
	card := &chat.Card{Text: "card " + secret}
	reply := newPacker().Pack(1, chat.Reply{To: toAlice, Text: "text " + secret, Card: card})
	equal(t, len(reply.Parts), 2)
	for _, part := range reply.Parts {
		if strings.Contains(part.Text, secret) {
			t.Errorf("the part %q has the secret", part.Text)
		}
	}
	equal(t, card.Text, "card "+secret)
}

func TestPackGivesEachReplyItsOwnKey(t *testing.T) {
	o := newPacker()
	equal(t, o.Pack(1, chat.Reply{Key: "given"}).Key, "given")
	if first, second := o.Pack(1, chat.Reply{}).Key, o.Pack(1, chat.Reply{}).Key; first == second {
		t.Errorf("two replies have the key %q", first)
	}
}

func TestThumbsGoUnderTheLastTextAndMentionsWithEach(t *testing.T) {
	bob := []chat.UserID{"bob"}
	file := &chat.Upload{Name: "a.txt"}
	reply := newPacker().Pack(1, chat.Reply{Key: "k", Text: "a\nb", File: file, Mentions: bob, Thumbs: "1-1"})
	equal(t, reply.Parts, []chat.Part{
		{Key: "k/0", Text: "a", Mentions: bob},
		{Key: "k/1", Text: "b", Mentions: bob, Thumbs: "1-1"},
		{Key: "k/file", File: file},
	})
}

func TestALongTextEndsInAFileAndLosesNothing(t *testing.T) {
	o := newPacker()
	for _, test := range []struct {
		lines, limit int
		inFile       bool
	}{
		{maxTextParts, maxTextParts, false},
		{maxTextParts + 1, maxTextParts, true},
		{20_000, maxTextParts, true}, // longer than the first trial
		{maxStoppedParts, maxStoppedParts, false},
		{maxStoppedParts + 1, maxStoppedParts, true},
	} {
		t.Run(fmt.Sprintf("%d lines in %d messages", test.lines, test.limit), func(t *testing.T) {
			var text strings.Builder
			for n := range test.lines {
				fmt.Fprintf(&text, "第%d段\n\n", n)
			}
			pack := o.Pack
			if test.limit == maxStoppedParts {
				pack = o.PackStopped
			}
			parts := pack(1, chat.Reply{Text: text.String()}).Parts
			if count := countText(parts); count > test.limit {
				t.Errorf("it takes %d messages", count)
			}
			var got string
			for _, part := range parts {
				got += part.Text
				if part.File != nil {
					got += contentOf(part.File)
				}
			}
			got, rest, pointsToFile := strings.Cut(got, restInFile.English)
			equal(t, pointsToFile, test.inFile)
			equal(t, strings.ReplaceAll(got+rest, "\n", ""), strings.ReplaceAll(text.String(), "\n", ""))
		})
	}
}

func TestMarkDroppableSparesThePreviewsRemovalAndReplacement(t *testing.T) {
	for keepFirst, want := range map[bool][]bool{false: {false, true, true}, true: {false, false, true}} {
		parts := []chat.Part{{Key: "removes the preview"}, {Text: "a"}, {File: &chat.Upload{}}}
		MarkDroppable(parts, keepFirst)
		equal(t, []bool{parts[0].Droppable, parts[1].Droppable, parts[2].Droppable}, want)
	}
}
