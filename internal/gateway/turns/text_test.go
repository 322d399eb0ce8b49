package turns

import (
	"slices"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/transcript"
)

func TestJoinAnswers(t *testing.T) {
	type answers = []*transcript.Assistant
	calls := []transcript.Call{{Name: "read_file"}}
	for name, test := range map[string]struct {
		answers answers
		want    string
	}{
		"rounds are paragraphs":          {answers{{Text: "Looking."}, {}, {Text: "Found."}}, "Looking.\n\nFound."},
		"a repeat is left out":           {answers{{Text: "A."}, {Text: "B."}, {Text: "A."}}, "A.\n\nB."},
		"a text gives way to its sequel": {answers{{Text: "A."}, {Text: "B."}, {Text: "B. C."}}, "A.\n\nB. C."},
		"a cut text stays, with a mark":  {answers{{Text: "A", Cut: transcript.CutByMessage}, {Text: "A B"}}, "A\n\n(Interrupted here by a new message.)\n\nA B"},
		"a mark stands outside code":     {answers{{Text: "```\nx", Cut: transcript.CutByStop}}, "```\nx\n```\n\n(Stopped here.)"},
		"open code ends with its round":  {answers{{Text: "```\nx", Calls: calls}, {Text: "Done."}}, "```\nx\n```\n\nDone."},
		"a control word is not shown":    {answers{{Text: transcript.NoReply}}, ""},
	} {
		if got := joinAnswers(test.answers, chat.English); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTextCountsAsShownOnlyOnceItHasBeenStreamed(t *testing.T) {
	var p progress
	expect := func(when string, streaming bool, frame, shown string) {
		t.Helper()
		if gotFrame, gotShown := p.frame(0, streaming).Text, p.shownText().text; gotFrame != frame || gotShown != shown {
			t.Errorf("%s: the frame has %q and %q counts as shown, want %q and %q", when, gotFrame, gotShown, frame, shown)
		}
	}
	p.restart("Earlier.", callText{})
	p.SetText("One")
	expect("without streaming", false, "Earlier.\n\nOne", "")
	expect("with streaming", true, "Earlier.\n\nOne", "One")
	p.SetText("")
	expect("as a retry begins", true, "Earlier.\n\nOne", "One")
	p.private.Store(true)
	p.SetText("One secret")
	expect("once the turn is private", true, "Earlier.\n\nOne", "One")
	p.restart("All of it.", callText{})
	expect("in the next round", true, "All of it.", "")
}

func TestALinkThatTheModelHasReadMentionsNobody(t *testing.T) {
	got := withoutLinkedIn(`Tell [Bob](`+markdown.MentionScheme+`ou\_bob), and ou_carol.`, []chat.UserID{"ou_bob", "ou_carol"})
	if !slices.Equal(got, []chat.UserID{"ou_carol"}) {
		t.Errorf("%q may be mentioned", got)
	}
}
