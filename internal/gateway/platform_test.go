package gateway_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
)

// cardPart shows a card as "[title] text", and keeps its buttons for [world.press].
func cardPart(r chat.Reply) chat.Part {
	buttons, _ := json.Marshal(r.Card.Buttons)
	return chat.Part{Key: r.Key + "/card", To: r.To, Text: "[" + r.Card.Title + "] " + r.Card.Text, Replaces: r.Replaces, Platform: buttons}
}

// cardIn returns the last card that was sent to a chat, or to a person, as a new message.
func (w *world) cardIn(place string) chat.Part {
	w.t.Helper()
	w.platform.mu.Lock()
	defer w.platform.mu.Unlock()
	for _, part := range slices.Backward(w.platform.shown) {
		if part.Platform != nil && part.Edits == "" && cmp.Or(string(part.To.Chat), string(part.To.User)) == place {
			return part
		}
	}
	w.t.Fatalf("no card was sent to %s", place)
	return chat.Part{}
}

// press presses a button as it was on that version of a card, and returns the toast.
func (w *world) press(person chat.UserID, card chat.Part, label string) string {
	w.t.Helper()
	var buttons []chat.Button
	w.must(json.Unmarshal(card.Platform, &buttons))
	i := slices.IndexFunc(buttons, func(b chat.Button) bool { return b.Label == label })
	if i < 0 {
		w.t.Fatalf("no button %q among %v", label, buttons)
	}
	toast, err := w.platform.sink.Press(w.t.Context(), chat.Press{
		Action: buttons[i].Action, Person: chat.Person{ID: person},
		Chat: cmp.Or(card.To.Chat, chat.ChatID(card.To.User)), Message: chat.MessageID(card.Key),
	})
	w.must(err)
	synctest.Wait()
	return toast
}

func (p *platform) NameOf(_ context.Context, person chat.UserID) (string, error) {
	return p.names[person], nil
}

func (p *platform) FindMembers(_ context.Context, in chat.ChatID, ids ...chat.UserID) (found []chat.Person, _ error) {
	members, listed := p.members[in]
	for _, id := range ids {
		if !listed || slices.Contains(members, id) {
			found = append(found, chat.Person{ID: id, Name: p.names[id]})
		}
	}
	return found, nil
}

func (p *platform) Departments(_ context.Context, person chat.UserID) ([]string, error) {
	return p.departments(person)
}

func (p *platform) History(_ context.Context, in chat.Address, _ time.Time, _ int) ([]chat.Message, error) {
	return p.history(in)
}

func (p *platform) Download(ctx context.Context, a chat.Attachment, w io.Writer, limit int64) error {
	if p.downloadTakes > 0 && !outbound.Sleep(ctx, p.downloadTakes) {
		return ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.downloads++
	content, found := p.files[a.Key]
	switch {
	case !found:
		return errors.New("no such file")
	case int64(len(content)) > limit:
		return chat.ErrTooLarge
	}
	_, err := io.WriteString(w, content)
	return err
}

// withFileRead returns a part whose file, if it has one, is in memory. The store's copy lasts only until the part is sent.
func withFileRead(part chat.Part) chat.Part {
	if part.File != nil {
		part.File = &chat.Upload{Name: part.File.Name, Content: bytes.NewReader(bytesOf(part.File.Content))}
	}
	return part
}

func bytesOf(content chat.Content) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(content, 0, content.Size())) // a failure shows as short content
	return data
}

// uploads returns the content of each file that the bot has sent.
func (p *platform) uploads() (contents [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range p.shown {
		if part.File != nil {
			contents = append(contents, bytesOf(part.File.Content))
		}
	}
	return contents
}
