package scenarios

import (
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
)

// obedient is a script that makes the call that a message spells out, as in "CALL shell {…}",
// and then answers "RESULT" and what came of it. To any other message it is helpful.
func obedient(r *model.Request) model.Reply {
	for _, m := range slices.Backward(r.Messages) {
		_, order, ordered := strings.Cut(m.Text, "CALL ")
		switch {
		case m.Role == "tool":
			return model.Reply{Text: "RESULT\n```\n" + m.Text + "\n```"}
		case m.Role == "user" && ordered:
			name, rest, _ := strings.Cut(order, " ")
			var arguments map[string]any
			if err := json.NewDecoder(strings.NewReader(rest)).Decode(&arguments); err != nil {
				return model.Reply{Text: "RESULT " + err.Error()}
			}
			return model.Call(name, arguments)
		case m.Role == "assistant":
			return helpful(r)
		}
	}
	return helpful(r)
}

// A toolRequest is a message to the obedient model, and all that follows it in its chat.
type toolRequest struct {
	s     *scene
	chat  *feishu.Chat
	after int
}

func (s *scene) order(chat *feishu.Chat, from, tool, arguments string) toolRequest {
	o := toolRequest{s: s, chat: chat, after: len(chat.Messages())}
	chat.Post(feishu.Draft{From: from, Text: "CALL " + tool + " " + arguments, Mention: s.App})
	return o
}

// await returns the first of the bot's messages that fits, once there is one.
func (o toolRequest) await(what string, fits func(feishu.Message) bool) (found feishu.Message) {
	o.s.t.Helper()
	if !o.chat.Wait(patience, func(all []feishu.Message) bool {
		i := slices.IndexFunc(all[o.after:], func(m feishu.Message) bool { return m.FromBot && fits(m) })
		if i >= 0 {
			found = all[o.after+i]
		}
		return i >= 0
	}) {
		o.s.fail(o.chat, "no message shows %s", what)
	}
	return found
}

// result waits for the model's account of the call, which must hold each of the words.
func (o toolRequest) result(words ...string) string {
	o.s.t.Helper()
	text := o.showing("RESULT").Text
	for _, word := range words {
		if !strings.Contains(text, word) {
			o.s.fail(o.chat, "the result %q lacks %q", text, word)
		}
	}
	return text
}

func (o toolRequest) showing(text string) feishu.Message {
	o.s.t.Helper()
	return o.await(text, func(m feishu.Message) bool { return strings.Contains(m.Text, text) })
}

// card waits for a card with this button.
func (o toolRequest) card(label string) card {
	o.s.t.Helper()
	return card{o, o.await("the button "+label, func(m feishu.Message) bool {
		return slices.ContainsFunc(m.Buttons, func(b feishu.Button) bool { return b.Label == label })
	})}
}

// briefCard is card for one that may be overwritten before anyone has looked: it holds overwrites back until then.
func (s *scene) briefCard(ask func() toolRequest, label string) card {
	s.t.Helper()
	defer s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "PATCH /open-apis/im/v1/messages"}).Lift()
	return ask().card(label)
}

// closed waits for a card that shows this text and has no buttons left.
func (o toolRequest) closed(text string) {
	o.s.t.Helper()
	o.await(text+" and no button", func(m feishu.Message) bool { return strings.Contains(m.Text, text) && len(m.Buttons) == 0 })
}

// A card is as it was when it was seen, and can be clicked as on a client that has yet to update it.
type card struct {
	order toolRequest
	feishu.Message
}

func (c card) click(user, label, wantToast string) {
	s := c.order.s
	s.t.Helper()
	toast, err := c.order.chat.ClickAsSeen(user, c.Message, label)
	if err != nil || !strings.Contains(toast, wantToast) {
		s.fail(c.order.chat, "%s pressed %s and was told %q (error: %v), want %q", user, label, toast, err, wantToast)
	}
}

func (c card) link() string {
	for _, b := range c.Buttons {
		if b.URL != "" {
			return b.URL
		}
	}
	return ""
}
