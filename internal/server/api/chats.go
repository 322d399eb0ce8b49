package api

import (
	"context"
	"iter"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/store"
)

// WebChat is the web chat's adapter.
type WebChat interface {
	Say(ctx context.Context, in chat.ChatID, s chat.Submission) (chat.MessageID, error)
	Press(ctx context.Context, post int64, p chat.Press) (toast string, err error)
	Follow(ctx context.Context, in chat.ChatID, after int64) iter.Seq2[chat.Update, error]
}

var (
	chatName = regexp.MustCompile(`^[a-z0-9_-]+\.[\w-]+$`)
	clientID = regexp.MustCompile(`^[\w-]+$`)
)

const maxClientName = 64

// webChat validates a web chat's id, which is an agent's name, a dot and a name of the client's choice.
func (r *request) webChat(id string) chat.ChatID {
	_, name, _ := strings.Cut(r.identifier("chat", id), ".")
	r.expect(chatName.MatchString(id) && len(name) <= maxClientName,
		"a web chat is named by an agent, a dot, and up to %d letters, digits, - and _", maxClientName)
	return chat.ChatID(id)
}

func (r *request) chat() chat.ChatID { return r.webChat(chi.URLParam(r.Request, "chat")) }

// writableChat is webChat for a chat that is to be written in. A chat whose agent is no longer configured can only be read.
func (a *API) writableChat(r *request, id string) chat.ChatID {
	in := r.webChat(id)
	if name, _, _ := strings.Cut(id, "."); a.Gateway.Bot(chat.Web).Agents[name] == nil {
		r.refuse(http.StatusNotFound, "no agent named %q is configured", name)
	}
	return in
}

// language validates the language in which a client wants the gateway's own words. It may be empty.
func (r *request) language(text string) chat.Language {
	language := chat.Language(text)
	r.expect(language == "" || language == chat.English || language == chat.Chinese, "language must be en or zh")
	return language
}

// chatMessages lists a web chat's messages, the latest first.
func (a *API) chatMessages(r *request) (any, error) {
	in, before, limit := r.chat(), r.idCursor(), r.limit()
	if r.err != nil {
		return nil, r.err
	}
	if err := a.auditChatRead(r, in); err != nil {
		return nil, err
	}
	posts, err := a.Store.WebChat().PostsBefore(r.Context(), in, before, limit+1)
	return pageOf(posts, limit, func(p chat.Post) int64 { return p.ID }, chatMessageOf), err
}

func (a *API) auditChatRead(r *request, in chat.ChatID) error {
	return a.auditRead(r, store.AuditRecord{Bot: chat.Web, Action: "transcript.read", Subject: string(in)})
}

// chatMessageBody is a person's message without its files.
type chatMessageBody struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Moa      bool   `json:"moa"`
	Language string `json:"language"`
}

func (a *API) postChatMessage(r *request) (any, error) {
	var body chatMessageBody
	in := a.writableChat(r, chi.URLParam(r.Request, "chat"))
	r.readBody(&body)
	return a.say(r, in, body, nil)
}

func (a *API) say(r *request, in chat.ChatID, body chatMessageBody, files []chat.SubmittedFile) (any, error) {
	r.expect(clientID.MatchString(body.ID) && len(body.ID) <= maxClientName, "id must be 1 to %d letters, digits, - and _", maxClientName)
	if len(files) > 0 && strings.TrimSpace(body.Text) == "" {
		body.Text = ""
	} else {
		r.checkText("text", body.Text)
	}
	submission := chat.Submission{
		ID: body.ID, Sender: r.principal().Person, Text: body.Text, Files: files, AskAdvisors: body.Moa, Language: r.language(body.Language),
	}
	if r.err != nil {
		return nil, r.err
	}
	message, err := a.WebChat.Say(r.Context(), in, submission)
	if err != nil {
		return nil, err
	}
	item, err := r.db.Item(chat.Web, message)
	return receiptOf(gateway.Receipt{Item: item}), err
}

func (a *API) pressButton(r *request) (any, error) {
	var body struct {
		Action   string `json:"action"`
		Message  int64  `json:"message"`
		Language string `json:"language"`
	}
	in := r.chat()
	r.readBody(&body)
	r.expect(len(r.required("action", body.Action)) <= chat.MaxAction, "action is over the limit of %d bytes", chat.MaxAction)
	press := chat.Press{Action: body.Action, Person: r.principal().Person, Chat: in, Language: r.language(body.Language)}
	if r.err != nil {
		return nil, r.err
	}
	toast, err := a.WebChat.Press(r.Context(), body.Message, press)
	return struct {
		Toast string `json:"toast"`
	}{toast}, err
}
