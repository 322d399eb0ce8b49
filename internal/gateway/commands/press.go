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

var buttonExpired = i18n.Phrase{English: "This button no longer does anything.", Chinese: "这个按钮已失效。"}

// Press acts on a press of a button, and returns a few words for the person who pressed it.
// An action has the form "kind:id". A client can send any action, so each handler checks the person's right.
func Press(tx *store.Tx, bot *bots.Bot, p chat.Press) (toast string, err error) {
	card := chat.Message{ID: p.Message, Chat: p.Chat, Sender: p.Person}
	in := NewCall(tx, bot, store.Conversation{}, store.InboxItem{Message: card})
	toast, err = in.press(p.Action)
	if errors.Is(err, errNoSuchButton) || errors.Is(err, store.ErrNotFound) {
		return in.text(buttonExpired), nil
	}
	return toast, err
}

func (in *Invocation) press(action string) (toast string, err error) {
	kind, id, _ := strings.Cut(action, ":")
	if in.sender() == "" || id == "" {
		return "", errNoSuchButton
	}
	switch kind {
	case stopAction:
		return in.pressStop(id)
	case approvals.ApproveAction, approvals.DenyAction:
		answer := approvals.Answer{ID: id, Approve: kind == approvals.ApproveAction, Message: in.Item.Message}
		return approvals.HandleAnswer(in.Tx, in.Bot, answer, in.Language)
	case access.AllowAction, access.DenyAction:
		return in.pressAccess(id, kind == access.AllowAction)
	case accounts.Action:
		return accounts.Press(in.Tx, in.Bot, in.sender(), id)
	}
	return "", errNoSuchButton
}
