package api

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/server/rest"
)

const (
	maxStreams = 256
	// replayed is how many messages a stream begins with, unless it resumes.
	replayed = 200
)

type chatMessage struct {
	ID       int64     `json:"id"`
	Role     string    `json:"role"`
	At       time.Time `json:"at"`
	ClientID string    `json:"client_id,omitempty"`
	Text     string    `json:"text,omitempty"`
	HTML     string    `json:"html,omitempty"`
	File     chatFile  `json:"file,omitzero"`
	Card     *card     `json:"card,omitempty"`
	Replaces int64     `json:"replaces,omitempty"`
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
	if p.Card != nil {
		m.Card = &card{Card: *p.Card, HTML: markdown.HTML(p.Card.Text)}
	}
	return m
}

// events ends with its client, the daemon, or a failure of the store. A browser then resumes by itself.
func (a *API) events(w http.ResponseWriter, r *http.Request) {
	defer a.streams.Add(-1)
	if a.streams.Add(1) > maxStreams {
		rest.Refuse(http.StatusTooManyRequests, "%d streams are open already", maxStreams).ServeHTTP(w, r)
		return
	}
	in, after, err := a.resumePoint(&request{Request: r})
	if err != nil {
		a.refusal(r, err).ServeHTTP(w, r)
		return
	}
	f := follower{api: a, stream: rest.NewStream(w)}
	for update, err := range a.Chats.Follow(r.Context(), in, after) {
		if err != nil {
			a.logFailure(r, err)
			return
		}
		if f.show(update); f.stream.Flush() != nil {
			return
		}
	}
}

func (a *API) resumePoint(r *request) (in chat.ChatID, after int64, err error) {
	in = r.chat()
	if last := cmp.Or(r.Header.Get("Last-Event-ID"), r.query("after")); last != "" {
		after = r.integer("Last-Event-ID or after", last, 0, math.MaxInt64)
	} else if r.fault == nil {
		after, err = a.Store.WebChat().Rewind(r.Context(), in, replayed)
	}
	return in, after, cmp.Or(r.fault, err)
}

// A follower turns updates into one client's events.
type follower struct {
	api    *API
	stream *rest.Stream
	ready  bool
}

func (f *follower) show(u chat.Update) {
	if u.DraftEnded {
		f.stream.Send("preview_end", 0, struct{}{})
	}
	for _, post := range u.Posts {
		f.stream.Send("message", post.ID, chatMessageOf(post))
	}
	if u.CaughtUp && !f.ready {
		f.ready = true
		f.stream.Send("ready", 0, struct{}{})
	}
	if d := u.Draft; d != nil {
		elapsed := max(0, f.api.Store.Now().Sub(d.Began))
		f.stream.Send("preview", 0, preview{Text: d.Text, HTML: markdown.HTML(d.Text), Tool: d.Tool, Elapsed: elapsed.Milliseconds(), Stop: d.Stop})
	}
	if u.Tick {
		f.stream.Send("meter", 0, f.api.Meter())
	}
}
