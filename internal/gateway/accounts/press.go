package accounts

import (
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Action is the kind of this package's button actions. The rest of one is
// "operation:verb:targets", with a digit for the place of each target.
const Action = "connection"

const (
	skipVerb     = "skip"
	retryVerb    = "retry"
	continueVerb = "continue"
)

func action(o store.Operation, verb string, places ...int) string {
	text := Action + ":" + o.ID + ":" + verb + ":"
	for _, place := range places {
		text += string(rune('0' + place))
	}
	return text
}

// Press acts on a click, wakes the turn, and returns what to tell the person.
// It gives [store.ErrNotFound] for a button that means nothing any more.
func Press(tx *store.Tx, bot *bots.Bot, person chat.UserID, rest string) (toast string, err error) {
	parts := strings.Split(rest, ":")
	if len(parts) != 3 {
		return "", store.ErrNotFound
	}
	o, err := lock(tx, parts[0])
	switch {
	case err != nil:
		return "", err
	case o.Bot != bot.Name:
		return "", store.ErrNotFound
	case o.Person != person:
		return notYours.In(o.Language), nil
	}
	wasOpen := o.Open()
	if !tx.Now().Before(o.Deadline) {
		o.Advance(tx.Now())
	}
	said, err := act(tx, &o, parts[1], targetsAt(o, parts[2]))
	if err != nil || !wasOpen {
		return said.In(o.Language), err
	}
	if o.Listening() && parts[1] == skipVerb { // which may have been the last
		o.Advance(tx.Now())
	}
	if err := save(tx, bot, &o); err != nil {
		return "", err
	}
	return said.In(o.Language), tx.Wake(o.Conversation)
}

func act(tx *store.Tx, o *store.Operation, verb string, targets []string) (i18n.Phrase, error) {
	switch {
	case verb == skipVerb && len(targets) == 1:
		return answer(skipped, o.Skip(targets[0])), nil
	case verb == retryVerb:
		return answer(retrying, o.TryAgain(targets, tx.Now())), nil
	case verb == continueVerb:
		return answer(continuing, o.Continue()), nil
	}
	return i18n.Phrase{}, store.ErrNotFound
}

// targetsAt names the targets at the given places. A place that has none gives an empty name.
func targetsAt(o store.Operation, places string) []string {
	found := make([]string, len(places))
	for i, digit := range []byte(places) {
		if place := int(digit - '0'); place < len(o.Targets) {
			found[i] = o.Targets[place].Name
		}
	}
	return found
}

func answer(done i18n.Phrase, refusal error) i18n.Phrase {
	switch {
	case refusal == nil:
		return done
	case errors.Is(refusal, connections.ErrUnknownTarget):
		return unknownTarget
	case errors.Is(refusal, connections.ErrMixedKinds):
		return mixedKinds
	case errors.Is(refusal, connections.ErrLinkValid):
		return linkValid
	case errors.Is(refusal, connections.ErrSettled):
		return alreadySettled
	case errors.Is(refusal, connections.ErrKindRefuses):
		return kindRefuses
	}
	return notAllowed
}
