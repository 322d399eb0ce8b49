package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	// cardAttempts is enough attempts at changing a card to outlast a press, which locks the card for up to three seconds.
	cardAttempts = 6
	// cleanupAttempts limits the attempts at a clean-up. They take the outbox about a minute, for which the lane's next reply waits.
	cleanupAttempts = 14
	// earlyCleanupTimeout is how long the clean-up before an answer may delay it.
	earlyCleanupTimeout = 3 * time.Second
	// maxSequenceRaises limits how often an update of a card is repeated with a higher sequence number.
	maxSequenceRaises = 3
)

var errCardUnusable = errors.New("the live card was recalled, or is too old to be trusted with an answer")

// previewState is what a preview has put, or may have put, in a chat. It is stored as a [chat.PreviewState].
type previewState struct {
	Reaction *workingReaction `json:"mark,omitempty"`
	Card     *liveCard        `json:"card,omitempty"`
}

// decodePreviewState treats a state that cannot be decoded as empty, because the answer must be sent regardless.
func decodePreviewState(stored chat.PreviewState) (state previewState) {
	if json.Unmarshal([]byte(stored), &state) != nil {
		return previewState{}
	}
	return state
}

// withCleanup returns parts with a clean-up of the preview before and after them. The first clean-up is tried only once,
// so that it does not delay the answer. It is needed because a part that can never be sent makes the outbox drop all
// parts after it. The second is retried, and makes no call if the first has worked.
func (state previewState) withCleanup(parts []chat.Part, key string, to chat.Address) []chat.Part {
	if state == (previewState{}) {
		return parts
	}
	cleanup := func(early bool) []chat.Part {
		return []chat.Part{{Key: partKey(key+"/tidy", 0), To: to, Platform: partFormat{Cleanup: &state, Early: early}.stored()}}
	}
	if len(parts) == 0 {
		return cleanup(false)
	}
	return slices.Concat(cleanup(true), parts, cleanup(false))
}

// cleanUp removes what a preview left in the chat. It never reports the part as rejected, since no reply is lost if it fails.
func (a *Adapter) cleanUp(ctx context.Context, p chat.Part, format partFormat) *chat.SendError {
	if _, done := a.cleanedUp.Get(p.Key); done {
		return nil
	}
	if format.Early {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, earlyCleanupTimeout)
		defer cancel()
	}
	err := a.removePreview(ctx, *format.Cleanup, p.To)
	if err == nil {
		a.cleanedUp.Put(p.Key, struct{}{})
		return nil
	}
	if format.Early {
		return nil
	}
	class, failure := a.classifyFailure(ctx, api.OpRecall, err)
	exhausted := a.countFailure(ctx, p.Key, class, cleanupAttempts)
	if exhausted {
		a.log.Warn("gave up removing a live card or a working reaction", zap.Error(err))
		return nil
	}
	return failure
}

// removePreview removes the live card and the working reaction. It tries each even if the other fails.
func (a *Adapter) removePreview(ctx context.Context, state previewState, to chat.Address) error {
	var cardErr, reactionErr error
	if state.Card != nil {
		cardErr = a.client.removeCard(ctx, *state.Card)
	}
	if state.Reaction != nil {
		reactionErr = a.pace(ctx, api.OpUnreact, to)
		if reactionErr == nil {
			reactionErr = a.client.removeReaction(ctx, *state.Reaction)
		}
	}
	return errors.Join(cardErr, reactionErr)
}

// finishCard makes a live card show a part and stop streaming. If that fails for good, the
// card is removed and the part is sent as an ordinary message.
func (a *Adapter) finishCard(ctx context.Context, p chat.Part, format partFormat) (chat.MessageID, *chat.SendError) {
	card := *format.Finish
	if _, recalled := a.recalled.Get(card.Message); recalled || card.stale() {
		return "", &chat.SendError{Reason: chat.Rejected, Replacements: withoutCard(p, card), Err: errCardUnusable}
	}
	op := api.OpCardReplace
	if failure := a.awaitRateLimit(ctx, op, p.To); failure != nil {
		return "", failure
	}
	err := a.client.replaceCard(ctx, card.ID, card.Reserved+1+format.SequenceRaises*sequenceBlock, textCard(p))
	if err == nil && card.Message == "" {
		op = api.OpSend
		card.Message, err = a.client.showCard(ctx, card)
	}
	if err == nil {
		a.health.recordSendSuccess()
		return card.Message, nil
	}
	class, failure := a.classifyFailure(ctx, op, err)
	if class.Remedy == api.RaiseSequence && format.SequenceRaises < maxSequenceRaises {
		// Most likely an earlier attempt arrived and used the number.
		format.SequenceRaises++
		p.Platform = format.stored()
		failure.Replacements = []chat.Part{p}
		return "", failure
	}
	exhausted := a.countFailure(ctx, p.Key, class, cardAttempts)
	if exhausted || class.Reason == chat.Rejected || class.Reason == chat.Filtered {
		failure.Reason = chat.Rejected
		failure.Replacements = withoutCard(p, card)
	}
	return "", failure
}

// withoutCard returns parts that remove the live card and send p as an ordinary message.
func withoutCard(p chat.Part, card liveCard) []chat.Part {
	p.Platform = partFormat{InCard: p.Thumbs != ""}.stored()
	return previewState{Card: &card}.withCleanup([]chat.Part{p}, p.Key, p.To)
}

// countFailure counts a part's failure if it is temporary, and reports whether the part has used up its attempts.
// Without this limit, an outage of the card service alone would hold back an answer for as long as it lasted.
func (a *Adapter) countFailure(ctx context.Context, key string, class api.Classification, attempts int) bool {
	if ctx.Err() != nil || (class.Reason != chat.Unavailable && class.Reason != chat.Ambiguous) {
		return false
	}
	failures, _ := a.partFailures.Get(key)
	a.partFailures.Put(key, failures+1)
	return failures+1 >= attempts
}
