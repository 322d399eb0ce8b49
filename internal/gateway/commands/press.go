package commands

import (
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var errNoSuchButton = errors.New("no such button")

// Press acts on a click and returns a few words for the person who clicked. An
// action is "kind:id", and is no more to be trusted than the person.
func Press(tx *store.Tx, bot *bots.Bot, p chat.Press) (toast string, err error) {
	c := NewCall(tx, bot, store.Conversation{}, store.InboxItem{Message: chat.Message{ID: p.Message, Chat: p.Chat, Sender: p.Person}})
	switch kind, id, _ := strings.Cut(p.Action, ":"); {
	case p.Person.ID == "":
		err = errNoSuchButton
	case kind == "stop":
		toast, err = pressStop(c, p, id)
	case (kind == approvals.ApproveAction || kind == approvals.DenyAction) && id != "":
		answer := approvals.Answer{ID: id, Approve: kind == approvals.ApproveAction, Message: c.Item.Message}
		toast, err = approvals.HandleAnswer(tx, bot, answer, c.Language)
	case kind == access.AdmitAction || kind == access.DeclineAction:
		toast, err = pressAdmission(c, id, kind == access.AdmitAction)
	case kind == accounts.Action:
		toast, err = accounts.Press(tx, bot, p.Person.ID, id)
	default:
		err = errNoSuchButton
	}
	if errors.Is(err, errNoSuchButton) || errors.Is(err, store.ErrNotFound) {
		return c.word(i18n.ButtonExpired), nil
	}
	return toast, err
}
