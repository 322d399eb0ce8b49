package ratings

import (
	"errors"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
)

// answeredTurn stores a turn that has ended in the chat "group", and returns the conversation as it was during the turn.
func answeredTurn(f *bottest.Fixture) store.Conversation {
	c := f.BeginTurn(chat.Message{Chat: "group"})
	f.Write(func(tx *store.Tx) error {
		end := transcript.End{Outcome: transcript.Answered, Agent: "default", PromptVersion: "v1"}
		if _, err := tx.Append(c.ID, transcript.Entry{End: &end}); err != nil {
			return err
		}
		return tx.EndTurn(c.ID, end.Outcome)
	})
	return c
}

func TestAPersonsLastRatingHolds(t *testing.T) {
	type step func(*store.Tx, store.Conversation) error
	press := func(rating chat.Rating, reason string) step {
		return func(tx *store.Tx, c store.Conversation) error {
			_, err := RecordPress(tx, "main", chat.Press{Action: ThumbsFor(c).Action(rating), Person: chat.Person{ID: "bob"}, Chat: "group", Reason: reason})
			return err
		}
	}
	react := func(emoji string, rating chat.Rating, removed bool) step {
		return func(tx *store.Tx, c store.Conversation) error {
			reaction := chat.Reaction{Person: "bob", Emoji: emoji, Rating: rating, Removed: removed}
			return RecordReaction(tx, "main", store.Sent{Conversation: c.ID, Turn: c.Turn}, reaction)
		}
	}
	const good, bad, none = chat.RatedGood, chat.RatedBad, chat.Unrated
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		for name, test := range map[string]struct {
			steps  []step
			value  chat.Rating
			reason string
		}{
			"the same thumb keeps its reason":     {[]step{press(bad, "wrong"), press(bad, "")}, bad, "wrong"},
			"the other thumb drops it":            {[]step{press(bad, "wrong"), press(good, "")}, good, ""},
			"a press withdraws":                   {[]step{press(good, ""), press(none, "")}, none, ""},
			"a reaction overrules a press":        {[]step{press(good, ""), react("-1", bad, false)}, bad, ""},
			"a removed reaction withdraws":        {[]step{react("+1", good, false), react("+1", good, true)}, none, ""},
			"unless a press said the same":        {[]step{press(good, ""), react("+1", good, false), react("+1", good, true)}, good, ""},
			"or a later reaction overruled it":    {[]step{react("+1", good, false), react("-1", bad, false), react("+1", good, true)}, bad, ""},
			"another emoji leaves a rating as is": {[]step{press(bad, ""), react("heart", none, false)}, bad, ""},
		} {
			c := answeredTurn(f)
			for _, step := range test.steps {
				f.Write(func(tx *store.Tx) error { return step(tx, c) })
			}
			got, err := earlierRating(f.Read(), store.Rating{Conversation: c.ID, Turn: c.Turn, Person: "bob"})
			f.Must(err)
			if got.Value != test.value || got.Reason != test.reason || (got.Value != none && got.PromptVersion != "v1") {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	})
}

func TestAPressCountsOnlyWhereAFinishedAnswerIsShown(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		earlier := answeredTurn(f)
		c := answeredTurn(f)
		open := f.BeginTurn(chat.Message{Chat: "group"})
		f.Write(func(tx *store.Tx) error {
			return tx.RecordSent(store.OutboxReply{Bot: "main", Conversation: c.ID, Turn: c.Turn}, "private", chat.Part{})
		})
		good := func(c store.Conversation) string { return ThumbsFor(c).Action(chat.RatedGood) }
		for name, test := range map[string]struct {
			bot   chat.BotID
			press chat.Press
			want  error
		}{
			"on a private answer":       {"main", chat.Press{Action: good(c), Chat: "alice", Message: "private"}, nil},
			"on another turn's message": {"main", chat.Press{Action: good(earlier), Chat: "alice", Message: "private"}, store.ErrNotFound},
			"through another bot":       {"other", chat.Press{Action: good(c), Chat: "group"}, store.ErrNotFound},
			"of an open turn":           {"main", chat.Press{Action: good(open), Chat: "group"}, store.ErrNotFound},
			"with an unknown rating":    {"main", chat.Press{Action: ThumbsFor(c).Action("great"), Chat: "group"}, store.ErrNotFound},
			"with no turn":              {"main", chat.Press{Action: "rate:1:good", Chat: "group"}, store.ErrNotFound},
		} {
			err := f.Store.Write(t.Context(), func(tx *store.Tx) error {
				_, err := RecordPress(tx, test.bot, test.press)
				return err
			})
			if !errors.Is(err, test.want) {
				t.Errorf("a press %s gave %v, want %v", name, err, test.want)
			}
		}
	})
}
