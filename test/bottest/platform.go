package bottest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"gatewayd/internal/chat"
)

// Platform is an adapter that sends each reply as one message, whose id is the reply's key. It receives nothing.
type Platform struct {
	chat.Adapter // nil, so a call that the fixture does not expect panics

	Names       map[chat.UserID]string
	Members     map[chat.ChatID][]chat.UserID
	Memberships map[chat.UserID][]string // each person's departments
	Files       map[string]string        // by an attachment's key
	// LookupError, if set, fails the look-ups of members and departments.
	LookupError error
	// SendError, if set, fails every attempt to send.
	SendError *chat.SendError

	mu   sync.Mutex
	sent []chat.Reply
}

// Split implements [chat.Adapter].
func (p *Platform) Split(r chat.Reply) []chat.Part {
	card, _ := json.Marshal(r.Card) // a card holds only strings
	return []chat.Part{{Key: r.Key, To: r.To, Text: r.Text, Replaces: r.Replaces, Platform: card}}
}

// Send implements [chat.Adapter].
func (p *Platform) Send(_ context.Context, part chat.Part) (chat.MessageID, error) {
	if p.SendError != nil {
		return "", p.SendError
	}
	r := chat.Reply{Key: part.Key, To: part.To, Text: part.Text, Replaces: part.Replaces}
	if err := json.Unmarshal(part.Platform, &r.Card); err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = append(p.sent, r)
	return chat.MessageID(part.Key), nil
}

func (p *Platform) takeSent() []chat.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	sent := p.sent
	p.sent = nil
	return sent
}

// NameOf implements [chat.Namer].
func (p *Platform) NameOf(_ context.Context, person chat.UserID) (string, error) {
	return p.Names[person], nil
}

// Departments implements [chat.OrgChart].
func (p *Platform) Departments(_ context.Context, person chat.UserID) ([]string, error) {
	return p.Memberships[person], p.LookupError
}

// FindMembers implements [chat.MemberFinder]. It answers in the order of Members.
func (p *Platform) FindMembers(_ context.Context, in chat.ChatID, ids ...chat.UserID) (found []chat.Person, err error) {
	if p.LookupError != nil {
		return nil, p.LookupError
	}
	for _, member := range p.Members[in] {
		if slices.Contains(ids, member) {
			found = append(found, chat.Person{ID: member, Name: p.Names[member]})
		}
	}
	return found, nil
}

// Download implements [chat.Downloader].
func (p *Platform) Download(_ context.Context, a chat.Attachment, w io.Writer, limit int64) error {
	content, found := p.Files[a.Key]
	if !found {
		return errors.New("no such file")
	}
	if int64(len(content)) > limit {
		return chat.ErrTooLarge
	}
	_, err := io.WriteString(w, content)
	return err
}
