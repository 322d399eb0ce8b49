package commands

import (
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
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
	in := NewInvocation(tx, bot, store.Conversation{}, store.InboxItem{Message: card})
	in.Language, err = bot.LanguageFor(tx.Queries, p.Person.ID, "")
	if err != nil {
		return "", err
	}
	if p.Language != "" {
		in.Language = bot.Language(p.Language)
	}
	toast, err = in.press(p)
	if errors.Is(err, errNoSuchButton) || errors.Is(err, store.ErrNotFound) {
		return in.text(buttonExpired), nil
	}
	return toast, err
}

func (in *Invocation) press(p chat.Press) (toast string, err error) {
	kind, id, _ := strings.Cut(p.Action, ":")
	if in.sender() == "" || id == "" {
		return "", errNoSuchButton
	}
	switch kind {
	case stopAction:
		return in.pressStop(id)
	case chat.RateAction:
		return in.pressThumb(p)
	case shareAction, shareAlwaysAction:
		return in.pressShare(id, kind == shareAlwaysAction)
	case access.AllowAction, access.DenyAction:
		return in.pressAccess(id, kind == access.AllowAction)
	}
	return in.Bot.Waits.HandlePress(in.Tx, p)
}
