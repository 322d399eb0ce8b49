// Package ratings records what people think of answers, from presses of the thumbs and from reactions.
//
// A person has one rating for each turn, which is the last that they gave.
package ratings

import (
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// thumbsFormat is the form of a [chat.Thumbs]: a conversation's id and a turn's.
const thumbsFormat = "%d-%d"

// ThumbsFor returns the thumbs for the answer of a conversation's open turn.
func ThumbsFor(c store.Conversation) chat.Thumbs {
	return chat.Thumbs(fmt.Sprintf(thumbsFormat, c.ID, c.Turn))
}

// RecordPress records a press of a thumb, and returns the rating that it gave. It returns
// [store.ErrNotFound] unless the action names an answer that is stored and that the person could see.
func RecordPress(tx *store.Tx, bot chat.BotID, p chat.Press) (chat.Rating, error) {
	r, ok := parseAction(p.Action)
	if !ok {
		return chat.Unrated, store.ErrNotFound
	}
	r.Bot = bot
	r.Person = p.Person.ID
	r.Reason = p.Reason
	if err := checkPlace(tx.Queries, r, p); err != nil {
		return chat.Unrated, err
	}
	earlier, err := earlierRating(tx.Queries, r)
	switch {
	case err != nil:
		return chat.Unrated, err
	case r.Value == chat.Unrated:
		return chat.Unrated, tx.DeleteRating(earlier.ID)
	case r.Value == earlier.Value && r.Reason == "":
		r.Reason = earlier.Reason
	}
	return r.Value, save(tx, r)
}

// parseAction reads what [chat.Thumbs.Action] has written.
func parseAction(action string) (r store.Rating, ok bool) {
	thumbs, value, ok := strings.Cut(strings.TrimPrefix(action, chat.RateAction+":"), ":")
	r.Value = chat.Rating(value)
	_, err := fmt.Sscanf(thumbs, thumbsFormat, &r.Conversation, &r.Turn)
	known := r.Value == chat.RatedGood || r.Value == chat.RatedBad || r.Value == chat.Unrated
	return r, ok && err == nil && known && r.Turn > 0
}

// checkPlace returns [store.ErrNotFound] unless a press comes from where the answer is shown.
// That is its conversation's chat or, for a private answer, the message that the asker was sent.
func checkPlace(q store.Queries, r store.Rating, p chat.Press) error {
	c, err := q.Conversation(r.Conversation)
	if err != nil {
		return err
	}
	if c.Key.Bot == r.Bot && c.Key.Chat == p.Chat {
		return nil
	}
	sent, err := q.SentMessage(r.Bot, p.Message)
	if err == nil && (sent.Conversation != r.Conversation || sent.Turn != r.Turn) {
		return store.ErrNotFound
	}
	return err
}

// RecordReaction counts a reaction to a message as a rating of the turn that wrote the message, if its emoji is a thumb.
// Taking the reaction off withdraws the rating, unless the person has given it in another way too.
func RecordReaction(tx *store.Tx, bot chat.BotID, sent store.Sent, reaction chat.Reaction) error {
	if reaction.Rating == chat.Unrated || sent.Turn == 0 {
		return nil
	}
	r := store.Rating{
		Bot: bot, Conversation: sent.Conversation, Turn: sent.Turn, Person: reaction.Person, Value: reaction.Rating, Emoji: reaction.Emoji,
	}
	earlier, err := earlierRating(tx.Queries, r)
	switch {
	case err != nil:
		return err
	case reaction.Removed && earlier.Emoji == r.Emoji:
		return tx.DeleteRating(earlier.ID)
	case reaction.Removed || earlier.Value == r.Value:
		return nil
	}
	err = save(tx, r)
	if errors.Is(err, store.ErrNotFound) { // the turn is still open, or has been deleted
		return nil
	}
	return err
}

// earlierRating returns the rating that r would replace. It is the zero value if there is none.
func earlierRating(q store.Queries, r store.Rating) (store.Rating, error) {
	earlier, err := q.RatingOf(r.Conversation, r.Turn, r.Person)
	if errors.Is(err, store.ErrNotFound) {
		return store.Rating{}, nil
	}
	return earlier, err
}

// save stores a rating with the agent and the prompt of its turn. It returns [store.ErrNotFound] if the turn's end is not stored.
func save(tx *store.Tx, r store.Rating) error {
	turn, err := tx.TurnEntries(r.Conversation, r.Turn)
	if err != nil {
		return err
	}
	end := endOf(turn)
	if end == nil {
		return store.ErrNotFound
	}
	r.Agent = end.Agent
	r.PromptVersion = end.PromptVersion
	return tx.SaveRating(r)
}

func endOf(turn transcript.Turn) *transcript.End {
	if len(turn) == 0 {
		return nil
	}
	return turn[len(turn)-1].End
}
