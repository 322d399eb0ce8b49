package waits_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
	"gatewayd/test/storetest"
)

// An outage is a kind of wait that the gateway knows nothing about. It has no buttons.
type outage struct {
	since time.Time // zero if there is no outage
	err   error
}

func (o *outage) Pending(*store.Tx, store.Conversation) (*waits.Wait, error) {
	if o.since.IsZero() {
		return nil, o.err
	}
	reminder := func(person chat.UserID, _ chat.Language) string { return string(person) + ", the model is down" }
	return &waits.Wait{Since: o.since, Reminder: reminder}, o.err
}

func (o *outage) Close(*store.Tx, store.Conversation) error {
	o.since = time.Time{}
	return o.err
}

// A question is a kind of wait with one button.
type question struct {
	outage
	action string
}

func (q *question) HandlePress(_ *store.Tx, p chat.Press) (string, error) {
	if p.Action != q.action {
		return "", store.ErrNotFound
	}
	return "pressed " + q.action, nil
}

// An outbox records the texts that are posted.
type outbox []string

func (o *outbox) Post(_ *store.Tx, _ int64, reply chat.Reply) error {
	*o = append(*o, reply.Text)
	return nil
}

func TestEachPersonIsRemindedOnceWhileAWaitIsOpen(t *testing.T) {
	db := storetest.Open(t)
	var posted outbox
	set := waits.NewSet(&posted, &question{}, &outage{since: db.Now().Add(-time.Minute)})
	queue := func(id chat.MessageID, sender chat.UserID) {
		t.Helper()
		m := chat.Message{ID: id, Chat: "group", Sender: chat.Person{ID: sender}, Created: db.Now()}
		err := db.Write(t.Context(), func(tx *store.Tx) error {
			c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: "group"}, "")
			if err != nil {
				return err
			}
			if err := set.Remind(tx, c, store.InboxItem{Message: m}, chat.English); err != nil {
				return err
			}
			return tx.Accept(store.InboxItem{Bot: "main", Conversation: c.ID, State: store.Waiting, Message: m})
		})
		if err != nil {
			t.Fatal(err)
		}
	}

	queue("1", "alice")
	queue("2", "alice")
	queue("3", "bob")
	if err := set.CloseAll(nil, store.Conversation{}); err != nil {
		t.Fatal(err)
	}
	queue("4", "carol")
	if want := []string{"alice, the model is down", "bob, the model is down"}; !slices.Equal(posted, want) {
		t.Errorf("posted %q, want %q", posted, want)
	}
}

func TestClosingStopsAtTheFirstError(t *testing.T) {
	failure := errors.New("the statement failed")
	second := &outage{since: time.Now()}
	err := waits.NewSet(nil, &outage{err: failure}, second).CloseAll(nil, store.Conversation{})
	if !errors.Is(err, failure) || second.since.IsZero() {
		t.Errorf("CloseAll = %v, and the second kind is left as %+v", err, second)
	}
}

func TestPressReachesTheKindWhoseButtonItIs(t *testing.T) {
	set := waits.NewSet(nil, &outage{}, &question{action: "first"}, &question{action: "second"})
	if toast, err := set.HandlePress(nil, chat.Press{Action: "second"}); err != nil || toast != "pressed second" {
		t.Errorf("a known button: %q, %v", toast, err)
	}
	if _, err := set.HandlePress(nil, chat.Press{Action: "third"}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown button: %v", err)
	}
}
