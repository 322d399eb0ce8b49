package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

type receipt struct {
	State        store.InboxState `json:"state"`
	Reason       string           `json:"reason,omitempty"`
	Conversation int64            `json:"conversation,omitempty"`
	Duplicate    bool             `json:"duplicate,omitempty"`
	NotMentioned []chat.UserID    `json:"not_mentioned,omitempty"`
}

func (r receipt) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	rest.Write(w, http.StatusAccepted, r)
}

func receiptOf(r gateway.Receipt) receipt {
	return receipt{
		State: cmp.Or(r.Item.State, "queued"), Reason: r.Item.Reason, Conversation: r.Item.Conversation,
		Duplicate: r.Duplicate, NotMentioned: r.NotMentioned,
	}
}

func (r *request) checkText(field, text string) {
	r.expect(strings.TrimSpace(text) != "", "%s is empty", field)
	if len(text) > chat.MaxText {
		r.refuse(http.StatusRequestEntityTooLarge, "%s is over the limit of %d bytes", field, chat.MaxText)
	}
}

func (a *API) postMessage(r *request) (any, error) {
	var body struct {
		Bot      string   `json:"bot"`
		Chat     string   `json:"chat"`
		User     string   `json:"user"`
		Thread   string   `json:"thread"`
		ReplyTo  string   `json:"reply_to"`
		Text     string   `json:"text"`
		Prompt   string   `json:"prompt"`
		Mentions []string `json:"mentions"`
	}
	key := r.required("the header Idempotency-Key", r.Header.Get("Idempotency-Key"))
	r.readBody(&body)
	post := gateway.PostRequest{Bot: chat.BotID(r.required("bot", body.Bot)), Text: body.Text, Prompt: body.Prompt, To: chat.Address{
		Chat: chat.ChatID(r.identifier("chat", body.Chat)), User: chat.UserID(r.identifier("user", body.User)), Direct: body.User != "",
		Thread: chat.ThreadID(r.identifier("thread", body.Thread)), ReplyTo: chat.MessageID(r.identifier("reply_to", body.ReplyTo)),
	}}
	post.From = r.principal().Person
	r.requireBot(post.Bot)
	r.expect((body.Chat == "") != (body.User == ""), "give either chat or user")
	r.expect((body.Text == "") != (body.Prompt == ""), "give either text or prompt")
	r.expect(body.Chat != "" || (body.Prompt == "" && body.Thread == ""), "a prompt or a thread needs a chat")
	r.expect(len(body.Mentions) == 0 || (body.Chat != "" && body.Text != ""), "mentions need a chat and a text")
	r.expect(len(body.Mentions) <= chat.MaxMentions, "mentions may name at most %d people", chat.MaxMentions)
	for _, id := range body.Mentions {
		if person := chat.UserID(r.required("an id in mentions", id)); r.err == nil && !slices.Contains(post.Mentions, person) {
			post.Mentions = append(post.Mentions, person)
		}
	}
	if body.Prompt != "" {
		r.checkText("prompt", body.Prompt)
	} else {
		r.checkText("text", body.Text)
	}
	if bot := a.Gateway.Bot(post.Bot); bot != nil && bot.OperatorOwned {
		r.expect(body.Thread == "", "a web chat has no threads")
		post.To.Chat = a.writableChat(r, body.Chat)
		post.To.Direct = true
	}
	if r.err != nil {
		return nil, r.err
	}
	stored, err := a.Gateway.Post(r.Context(), key, post)
	return receiptOf(stored), err
}
