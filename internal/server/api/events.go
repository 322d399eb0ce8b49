package api

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/rest"
)

const (
	maxStreams = 256
	// initialMessages is how many messages a stream begins with, unless it resumes.
	initialMessages = 200
)

type chatMessage struct {
	ID          int64      `json:"id"`
	Role        string     `json:"role"`
	At          time.Time  `json:"at"`
	ClientID    string     `json:"client_id,omitempty"`
	Text        string     `json:"text,omitempty"`
	HTML        string     `json:"html,omitempty"`
	File        chatFile   `json:"file,omitzero"`
	Attachments []chatFile `json:"attachments,omitempty"`
	Card        *card      `json:"card,omitempty"`
	Replaces    int64      `json:"replaces,omitempty"`
}

type chatFile struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

type card struct {
	chat.Card
	HTML string `json:"html,omitempty"`
}

type preview struct {
	Text    string      `json:"text"`
	HTML    string      `json:"html,omitempty"`
	Tool    string      `json:"tool,omitempty"`
	Elapsed int64       `json:"elapsed_ms"`
	Stop    chat.Button `json:"stop"`
}

func chatMessageOf(p chat.Post) chatMessage {
	m := chatMessage{
		ID: p.ID, Role: "bot", At: p.At, ClientID: p.ClientID, Text: p.Text, HTML: markdown.HTML(p.Text),
		File: chatFile{p.FileName, p.FileSize}, Replaces: p.Replaces,
	}
	if p.ClientID != "" {
		m.Role = "user"
	}
	for _, a := range p.Attachments {
		m.Attachments = append(m.Attachments, chatFile{a.Name, a.Size})
	}
	if p.Card != nil {
		m.Card = &card{Card: *p.Card, HTML: markdown.HTML(p.Card.Text)}
	}
	return m
}

// events streams a web chat until the client leaves or logs out, the daemon stops or the store fails.
// A browser then reconnects by itself, and resumes from its last event.
func (a *API) events(w http.ResponseWriter, r *http.Request) {
	streams := a.streams.Add(1)
	defer a.streams.Add(-1)
	if streams > maxStreams {
		rest.Refuse(http.StatusTooManyRequests, "%d streams are open already", maxStreams).ServeHTTP(w, r)
		return
	}
	in, after, err := a.openChat(&request{Request: r})
	if err != nil {
		a.refusal(r, err).ServeHTTP(w, r)
		return
	}
	events := eventWriter{api: a, stream: rest.NewStream(w)}
	for update, err := range a.WebChat.Follow(r.Context(), in, after) {
		if err != nil {
			a.logFailure(r, err)
			return
		}
		hasText := len(update.Posts) > 0 || update.Draft != nil
		if hasText && !guard.StillAllowed(r) {
			return
		}
		events.write(update)
		if events.stream.Flush() != nil {
			return
		}
	}
}

// openChat is resumePoint, and audits that the chat is read.
func (a *API) openChat(r *request) (in chat.ChatID, after int64, err error) {
	in, after, err = a.resumePoint(r)
	if err != nil {
		return "", 0, err
	}
	return in, after, a.auditChatRead(r, in)
}

func (a *API) resumePoint(r *request) (in chat.ChatID, after int64, err error) {
	in = r.chat()
	if last := cmp.Or(r.Header.Get("Last-Event-ID"), r.query("after")); last != "" {
		after = r.integer("Last-Event-ID or after", last, 0, math.MaxInt64)
	} else if r.err == nil {
		after, err = a.Store.WebChat().Rewind(r.Context(), in, initialMessages)
	}
	return in, after, cmp.Or(r.err, err)
}

// An eventWriter turns updates into one client's events.
type eventWriter struct {
	api    *API
	stream *rest.Stream
	ready  bool
}

func (w *eventWriter) write(u chat.Update) {
	if u.Reset {
		w.stream.Send("reset", 0, struct{}{})
	}
	if u.DraftEnded {
		w.stream.Send("preview_end", 0, struct{}{})
	}
	for _, post := range u.Posts {
		w.stream.Send("message", post.ID, chatMessageOf(post))
	}
	if u.CaughtUp && !w.ready {
		w.ready = true
		w.stream.Send("ready", 0, struct{}{})
	}
	if d := u.Draft; d != nil {
		elapsed := max(0, w.api.Store.Now().Sub(d.Began))
		w.stream.Send("preview", 0, preview{Text: d.Text, HTML: markdown.HTML(d.Text), Tool: d.Tool, Elapsed: elapsed.Milliseconds(), Stop: d.Stop})
	}
	if u.Tick {
		w.stream.Send("meter", 0, w.api.Meter())
	}
}
