package accounts

import (
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// A button's action is "connection:OPERATION:VERB:INDEXES", with one digit for the index of each target.
const (
	actionPrefix = "connection"
	skipVerb     = "skip"
	retryVerb    = "retry"
	continueVerb = "continue"
)

func buttonAction(o store.Operation, verb string, indexes ...int) string {
	action := actionPrefix + ":" + o.ID + ":" + verb + ":"
	for _, index := range indexes {
		action += string(rune('0' + index))
	}
	return action
}

// HandlePress acts on a press of a card's Skip, Try again or Continue button, and wakes the turn.
func (k WaitKind) HandlePress(tx *store.Tx, p chat.Press) (toast string, err error) {
	fields := strings.Split(p.Action, ":")
	if len(fields) != 4 || fields[0] != actionPrefix {
		return "", store.ErrNotFound
	}
	id, verb, indexes := fields[1], fields[2], fields[3]
	o, err := lockOperation(tx, id)
	switch {
	case err != nil:
		return "", err
	case o.Bot != k.Bot.Name:
		return "", store.ErrNotFound
	case o.Person != p.Person.ID:
		return notYours.In(o.Language), nil
	}

	wasOpen := o.Open()
	if !tx.Now().Before(o.Deadline) {
		o.Update(tx.Now())
	}
	phrase, err := applyVerb(tx, &o, verb, targetNamesAt(o, indexes))
	if err != nil {
		return "", err
	}
	if phrase == retryCannotHelp && k.Bot.OperatorOwned {
		phrase = retryCannotHelpOperator
	}
	if !wasOpen {
		return phrase.In(o.Language), nil
	}
	if verb == skipVerb && o.AcceptsInput() {
		o.Update(tx.Now()) // skipping the last unresolved target completes the operation
	}
	if err := saveAndShow(tx, k.Bot, &o); err != nil {
		return "", err
	}
	return phrase.In(o.Language), tx.Wake(o.Conversation)
}

// applyVerb changes an operation as a button asks, and returns the toast.
func applyVerb(tx *store.Tx, o *store.Operation, verb string, targets []string) (i18n.Phrase, error) {
	switch {
	case verb == skipVerb && len(targets) == 1:
		return toastFor(o.Skip(targets[0]), skipped), nil
	case verb == retryVerb:
		return toastFor(o.TryAgain(targets, tx.Now()), retrying), nil
	case verb == continueVerb:
		return toastFor(o.Continue(), continuing), nil
	}
	return i18n.Phrase{}, store.ErrNotFound
}

// targetNamesAt returns the names of the targets whose indexes are the given digits. An index out of range gives an empty name.
func targetNamesAt(o store.Operation, digits string) []string {
	names := make([]string, len(digits))
	for i, digit := range []byte(digits) {
		if index := int(digit - '0'); index < len(o.Targets) {
			names[i] = o.Targets[index].Name
		}
	}
	return names
}

// toastFor explains an operation's refusal of a press, or returns success if there was none.
func toastFor(refusal error, success i18n.Phrase) i18n.Phrase {
	switch {
	case refusal == nil:
		return success
	case errors.Is(refusal, connections.ErrUnknownTarget):
		return unknownTarget
	case errors.Is(refusal, connections.ErrMixedKinds):
		return mixedKinds
	case errors.Is(refusal, connections.ErrLinkValid):
		return linkValid
	case errors.Is(refusal, connections.ErrSettled):
		return alreadySettled
	case errors.Is(refusal, connections.ErrPermanentFailure):
		return retryCannotHelp
	}
	return notAllowed
}
