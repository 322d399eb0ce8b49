package simulation

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// partBreak marks where the platform splits a reply into parts.
const partBreak = "¦"

// A platform holds what people see. Like Feishu, it shows a part only once however often its key is sent.
type platform struct {
	sent     []time.Time // by index in the plan
	acked    []time.Time // likewise
	shown    []chat.Part
	previews map[chat.PreviewState]bool // whether each has been finished
	approved map[string]bool            // by call: an approver has pressed Approve
}

func newPlatform(messages int) platform {
	return platform{
		sent: make([]time.Time, messages), acked: make([]time.Time, messages),
		previews: map[chat.PreviewState]bool{}, approved: map[string]bool{},
	}
}

// partData is what this adapter keeps in a part's Platform field.
type partData struct {
	Card     *chat.Card        `json:"card,omitempty"`
	Finishes chat.PreviewState `json:"finishes,omitempty"`
}

func dataOf(part chat.Part) (e partData) {
	_ = json.Unmarshal(part.Platform, &e) // a part without data gives the zero value
	return e
}

// An adapter connects one process to the platform.
type adapter struct{ *process }

func (a adapter) Connect(_ context.Context, sink chat.Sink) error {
	a.world.logAndChange(a.process, "connects", func() { a.sink = sink })
	return nil
}

func (a adapter) StopReceiving(context.Context) {
	a.world.logAndChange(a.process, "takes no more events", func() { a.sink = nil })
}

func (adapter) Disconnect(context.Context) error { return nil }
func (adapter) Problems() []string               { return nil }

func splitText(text string) []string {
	return slices.DeleteFunc(strings.Split(text, partBreak), func(part string) bool { return part == "" })
}

func (adapter) Split(r chat.Reply) (parts []chat.Part) {
	add := func(part chat.Part, e partData) {
		part.Key, part.To = fmt.Sprint(r.Key, "/", len(parts)), r.To
		part.Platform, _ = json.Marshal(e)
		parts = append(parts, part)
	}
	if r.Preview != "" {
		add(chat.Part{}, partData{Finishes: r.Preview})
	}
	for _, text := range splitText(r.Text) {
		add(chat.Part{Text: text}, partData{})
	}
	if r.Card != nil {
		add(chat.Part{Replaces: r.Replaces}, partData{Card: r.Card})
	}
	return parts
}

func (a adapter) Send(_ context.Context, part chat.Part) (chat.MessageID, error) {
	err := a.call(fmt.Sprintf("send %q %s in reply to %s", part.Text, part.Platform, part.To.ReplyTo), func() { a.world.show(part) })
	switch {
	case errors.Is(err, errFailed):
		return "", &chat.SendError{Reason: chat.Unavailable, Err: err}
	case err != nil:
		return "", &chat.SendError{Reason: chat.Ambiguous, Err: err}
	}
	return chat.MessageID(part.Key), nil
}

func (w *world) show(part chat.Part) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.ContainsFunc(w.shown, func(shown chat.Part) bool { return shown.Key == part.Key }) {
		return
	}
	w.shown = append(w.shown, part)
	if e := dataOf(part); e.Finishes != "" {
		w.previews[e.Finishes] = true
	} else if e.Card != nil && len(e.Card.Buttons) > 1 { // the card of tasks has only a Stop button
		w.spawn(func() { w.answerCard(part, *e.Card) })
	}
}

func (a adapter) Preview(options chat.PreviewOptions) chat.Preview {
	return &preview{process: a.process, options: options}
}

// A preview is shown once and never updated.
type preview struct {
	process *process
	options chat.PreviewOptions
	shown   bool
}

func (v *preview) Show(ctx context.Context, _ chat.Frame) error {
	if v.options.State == "" {
		state := chat.PreviewState(rand.Text())
		if err := v.options.Save(ctx, state); err != nil {
			return err
		}
		v.options.State = state
	}
	if v.shown {
		return nil
	}
	w := v.process.world
	return v.process.call("preview", func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if _, known := w.previews[v.options.State]; !known {
			w.previews[v.options.State] = false
			w.counts["preview"]++
		}
		v.shown = true
	})
}
