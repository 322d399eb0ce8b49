package api

import (
	"context"
	"io"
	"iter"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/server/rest"
)

// WebChat is the web chat's adapter.
type WebChat interface {
	Say(ctx context.Context, in chat.ChatID, from chat.Person, id, text string, moa bool) (chat.MessageID, error)
	Press(ctx context.Context, in chat.ChatID, by chat.Person, post int64, action string) (toast string, err error)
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

func (a *API) postChatMessage(r *request) (any, error) {
	var body struct {
		ID   string `json:"id"`
		Text string `json:"text"`
		Moa  bool   `json:"moa"`
	}
	in := a.writableChat(r, chi.URLParam(r.Request, "chat"))
	r.readBody(&body)
	r.expect(clientID.MatchString(body.ID) && len(body.ID) <= maxClientName, "id must be 1 to %d letters, digits, - and _", maxClientName)
	r.checkText("text", body.Text)
	if r.err != nil {
		return nil, r.err
	}
	message, err := a.WebChat.Say(r.Context(), in, r.principal().Person, body.ID, body.Text, body.Moa)
	if err != nil {
		return nil, err
	}
	item, err := r.db.Item(chat.Web, message)
	return receiptOf(gateway.Receipt{Item: item}), err
}

func (a *API) pressButton(r *request) (any, error) {
	var body struct {
		Action  string `json:"action"`
		Message int64  `json:"message"`
	}
	in := r.chat()
	r.readBody(&body)
	r.expect(len(r.required("action", body.Action)) <= chat.MaxAction, "action is over the limit of %d bytes", chat.MaxAction)
	if r.err != nil {
		return nil, r.err
	}
	toast, err := a.WebChat.Press(r.Context(), in, r.principal().Person, body.Message, body.Action)
	return struct {
		Toast string `json:"toast"`
	}{toast}, err
}

func (a *API) downloadFile(r *request) (any, error) {
	in := r.chat()
	id := r.id()
	if r.err != nil {
		return nil, r.err
	}
	file, err := a.Store.WebChat().File(r.Context(), in, id)
	return download(file), err
}

// A download is a file that the browser saves and never displays, whatever its extension.
type download chat.Upload

func (d download) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.Name}))
	w.Header().Set("Content-Length", strconv.FormatInt(d.Content.Size(), 10))
	content := io.NewSectionReader(d.Content, 0, d.Content.Size())
	for {
		rest.AllowWriting(w)
		if _, err := io.CopyN(w, content, 256<<10); err != nil { // after a failure, the client sees that the body is short
			return
		}
	}
}
