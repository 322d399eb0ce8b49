package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/test/storetest"
)

const secret = "sk-the-daemons-own-key"

var toAlice = chat.Address{Chat: "alice", Direct: true}

// A sender is a platform on which each line of a reply is a message.
type sender struct {
	mu sync.Mutex
	// fault, if set, may fail an attempt.
	fault    func(chat.Part) error
	offline  bool // another replica has the connection
	attempts []attempt
	shown    []string // the text of each message, or a file's content
}

type attempt struct {
	chat.Part
	at       time.Time
	priority chat.Priority
}

func (*sender) Split(r chat.Reply) (parts []chat.Part) {
	for i, line := range strings.FieldsFunc(r.Text, func(r rune) bool { return r == '\n' }) {
		parts = append(parts, chat.Part{Key: fmt.Sprint(r.Key, "/", i), To: r.To, Text: line})
	}
	if r.File != nil {
		parts = append(parts, chat.Part{Key: r.Key + "/file", To: r.To, File: r.File})
	}
	if r.Card != nil {
		parts = append(parts, chat.Part{Key: r.Key + "/card", To: r.To, Text: r.Card.Text, Replaces: r.Replaces})
	}
	return parts
}

func (s *sender) Send(ctx context.Context, part chat.Part) (chat.MessageID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts = append(s.attempts, attempt{part, time.Now(), chat.PriorityOf(ctx)})
	if s.fault != nil {
		if err := s.fault(part); err != nil {
			return "", err
		}
	}
	text := part.Text
	if part.File != nil {
		text = contentOf(part.File)
	}
	s.shown = append(s.shown, text)
	return chat.MessageID(part.Key), nil
}

func (s *sender) CanSend() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.offline
}

func (s *sender) setOffline(offline bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offline = offline
}

// fail makes the next attempts at the part with this text end in the errors, one each.
func (s *sender) fail(text string, errs ...error) {
	s.setFault(func(part chat.Part) error {
		if part.Text != text || len(errs) == 0 {
			return nil
		}
		err := errs[0]
		errs = errs[1:]
		return err
	})
}

func (s *sender) setFault(fault func(chat.Part) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

func (s *sender) attemptsAt(text string) []attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.attempts), func(a attempt) bool { return a.Text != text })
}

func contentOf(file *chat.Upload) string {
	content, err := io.ReadAll(io.NewSectionReader(file.Content, 0, file.Content.Size()))
	if err != nil {
		return err.Error()
	}
	return string(content)
}

func failure(reason chat.SendReason) *chat.SendError {
	return &chat.SendError{Reason: reason, Err: errors.New("the platform says no")}
}

// A fixture is a running outbox on a real store and fake time.
type fixture struct {
	*sender
	t        *testing.T
	store    *store.Store
	outbox   *Outbox
	registry *prometheus.Registry
}

func withOutbox(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{sender: &sender{}, t: t, store: storetest.Open(t)}
		f.start()
		defer f.stop(0)
		test(t, f)
	})
}

func (f *fixture) start() {
	f.registry = prometheus.NewRegistry()
	f.outbox = Start(f.t.Context(), Options{
		Bot: "main", Sender: f.sender, Store: f.store, Redact: redact.New(secret).String, Log: zap.NewNop(), Metrics: NewMetrics(f.registry),
	})
	synctest.Wait()
}

func (f *fixture) stop(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	f.outbox.Stop(ctx)
}

func (f *fixture) write(fn func(*store.Tx) error) {
	f.t.Helper()
	storetest.Write(f.t, f.store, fn)
	synctest.Wait()
}

// answer enqueues a reply of conversation 1, which /stop may drop.
func (f *fixture) answer(r chat.Reply) {
	f.t.Helper()
	reply := f.outbox.Pack(1, r)
	MarkDroppable(reply.Parts, false)
	f.write(func(tx *store.Tx) error { return tx.Enqueue(reply) })
}

func (f *fixture) say(text string) { f.answer(chat.Reply{To: toAlice, Text: text}) }

func (f *fixture) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expectShown checks what the platform has shown since the last check.
func (f *fixture) expectShown(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	equal(f.t, f.shown, want)
	f.shown = nil
}

// expectKept checks how many replies are kept as undeliverable.
func (f *fixture) expectKept(want int) {
	f.t.Helper()
	backlogs, err := f.store.Read(f.t.Context()).Undelivered()
	got := 0
	for _, backlog := range backlogs {
		got += backlog.Count
	}
	if err != nil || got != want {
		f.t.Fatalf("%d replies are kept, want %d (%v)", got, want, err)
	}
}

func (f *fixture) resendAll() {
	f.t.Helper()
	f.write(func(tx *store.Tx) error {
		_, err := tx.Resend("main", 0, time.Time{})
		return err
	})
}

func (f *fixture) counted(o outcome) float64 {
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	for _, series := range families[0].GetMetric() {
		if series.GetLabel()[1].GetValue() == string(o) {
			return series.GetCounter().GetValue()
		}
	}
	f.t.Fatalf("no series for %s", o)
	return 0
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
