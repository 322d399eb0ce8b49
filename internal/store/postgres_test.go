package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	pgtest "gatewayd/test/postgres"
)

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); <-time.After(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for ", what)
		}
	}
}

func listenTo(t *testing.T, s *Store) <-chan Notice {
	notices := make(chan Notice, 4096)
	t.Cleanup(s.Subscribe(func(n Notice) { notices <- n }))
	return notices
}

func announce(t *testing.T, s *Store, conversations ...int64) {
	t.Helper()
	commit(t, s, func(tx *Tx) error {
		for _, id := range conversations {
			tx.notify(Notice{Conversation: id})
		}
		return nil
	})
}

func TestPostgresURLFaultsQuoteNoPassword(t *testing.T) {
	for text, says := range map[string]string{
		"": "",
		"postgresql://me:hunter%402@db.example/x?sslmode=require": "",
		"postgres://me:hunter2@a.example:5432,b.example:5432/x":   "",
		"postgres:///x?host=/run/postgresql":                      "",
		"host=db password=hunter2":                                "does not begin",
		"postgres://me:hunter2@db.example:port/x":                 "malformed",
		"postgres://me:12/hunter2@db.example/x":                   "malformed",
		"postgres://me:a@hunter2@db.example/x":                    "malformed",
		"postgres://me:hunter2%@db.example/x":                     "malformed",
		"postgres://me:hunter2@db.example/x?sslmode=y":            "sslmode",
		"postgres://db.example/x?password=a&hunter2":              "bad setting",
	} {
		var got string
		Config{URL: text}.Validate(func(_, cause, _ string) { got = cause })
		if !strings.Contains(got, says) || (got == "") != (says == "") || strings.Contains(got, "hunter") {
			t.Errorf("%s: got %q, want %q", text, got, says)
		}
	}
}

func TestPostgresRefusesWhatItCannotUse(t *testing.T) {
	good := server.Database(t)
	pgtest.Exec(t, good, `CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'`)
	defer pgtest.Exec(t, good, `DROP DATABASE latin WITH (FORCE)`)
	for says, change := range map[string]func(*url.URL){
		"password authentication failed": func(u *url.URL) { u.User = url.UserPassword("gatewayd", "hunter2") },
		"does not exist":                 func(u *url.URL) { u.Path = "/absent" },
		"its encoding is LATIN1":         func(u *url.URL) { u.Path = "/latin" },
	} {
		u, err := url.Parse(good)
		check(t, err)
		change(u)
		_, err = Open(t.Context(), t.TempDir(), Config{URL: u.String()})
		expectError(t, err, says)
		if password, _ := u.User.Password(); strings.Contains(err.Error(), password) {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestPostgresReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	url := server.Database(t)
	var replicas sync.WaitGroup
	for range 5 {
		replicas.Go(func() {
			s, err := Open(t.Context(), t.TempDir(), Config{URL: url})
			if err == nil {
				err = s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	once, err := queryOne(openURL(t, url).Read(t.Context()), scanValue[bool],
		`SELECT count(*) = count(DISTINCT version_id) FROM goose_db_version`)
	if !once {
		t.Errorf("a migration was applied twice (%v)", err)
	}
}

func TestPostgresNewerSchemaIsRefusedUntouched(t *testing.T) {
	config := Config{URL: server.Database(t)}
	pgtest.Exec(t, config.URL, `CREATE TABLE goose_db_version AS SELECT 9999 AS version_id`)
	_, err := Open(t.Context(), t.TempDir(), config)
	expectError(t, err, "newer gatewayd")
	err = Snapshot(t.Context(), "", config, t.TempDir()+"/snapshot")
	expectError(t, err, "newer gatewayd")
	pgtest.Exec(t, config.URL, `CREATE TABLE conversations ()`) // fails if Open made it
}

func TestPostgresStartLeavesOthersLeasesAlone(t *testing.T) {
	url := server.Database(t)
	first := openURL(t, url)
	commitMessage(t, first, "a", "m1")
	claim(t, first, 1)
	hold(t, first, "poller")
	second := openURL(t, url)
	claim(t, second, 0)
	expectTaken(t, second, "poller", lockPoll/2)
}

func TestPostgresNoticesReachEveryReplicaOnce(t *testing.T) {
	url := server.Database(t)
	a, b := openURL(t, url), openURL(t, url)
	atA, atB := listenTo(t, a), listenTo(t, b)
	var many []int64 // more than one payload holds
	for id := range int64(1000) {
		many = append(many, id+1)
	}
	announce(t, a, many...)
	for _, id := range many {
		if x, y := <-atA, <-atB; x.Conversation != id || y.Conversation != id {
			t.Fatalf("got %v and %v, want %d", x, y, id)
		}
	}
	announce(t, b, -1) // a repeat of the earlier notices would arrive before this one
	if x, y := <-atA, <-atB; x.Conversation != -1 || y.Conversation != -1 {
		t.Errorf("got %v and %v again", x, y)
	}
}

func TestPostgresClockFollowsTheServerAndIgnoresASlowAnswer(t *testing.T) {
	var c serverClock
	local := time.Now()
	for _, skew := range []time.Duration{time.Hour, -time.Minute} {
		c.correct(local.Add(skew), local.Add(-time.Millisecond), local.Add(time.Millisecond))
		local = local.Add(time.Minute)
		c.correct(local.Add(skew), local, local.Add(20*time.Second))
		if off := c.at(local).Sub(local.Add(skew)).Abs(); off > time.Millisecond {
			t.Errorf("with a skew of %v the clock is off by %v", skew, off)
		}
	}
}

type upperStringer string

func (s upperStringer) String() string { return strings.ToUpper(string(s)) }

func TestParametersMeanTheSameOnEitherEngine(t *testing.T) {
	got, err := queryOne(open(t).Read(t.Context()), scanValue[bool],
		`SELECT $1 = 'quiet' AND $2 = 5 AND $3 AND CAST($4 AS BIGINT) IS NULL`, upperStringer("quiet"), time.Duration(5), true, millis{})
	if !got {
		t.Errorf("an argument was converted wrongly (%v)", err)
	}
}

func TestPostgresSwallowedFailureIsNotCalledACommit(t *testing.T) {
	s := openURL(t, server.Database(t))
	err := s.Write(t.Context(), func(tx *Tx) error { _ = tx.exec(`SELECT 1/0`); return nil })
	if err == nil || errors.Is(err, errCommitUnknown) {
		t.Errorf("Write: %v", err)
	}
}

func TestPostgresClaimKeepsToItsLimit(t *testing.T) {
	url := server.Database(t)
	// These settings force the plan that the server picks when it believes the table to be nearly empty.
	s := openURL(t, url+"&enable_hashagg=off&enable_sort=off&enable_material=off&enable_hashjoin=off&enable_mergejoin=off")
	for n := range 5 {
		commitMessage(t, s, fmt.Sprint(n), fmt.Sprint(n))
		enqueue(t, s, fmt.Sprint(n), fmt.Sprint(n))
	}
	conversations, err := s.Conversations().Claim(t.Context(), 2)
	check(t, err)
	replies, err := s.Replies("main").Claim(t.Context(), 2)
	check(t, err)
	if len(conversations) != 2 || len(replies) != 2 {
		t.Errorf("claimed %d conversations and %d replies, want 2 of each", len(conversations), len(replies))
	}
}

func TestPostgresRenewalHoldsNothingWhileItWaits(t *testing.T) {
	s := openURL(t, server.Database(t))
	var leases []Lease
	for n := range 40 {
		commitMessage(t, s, fmt.Sprint(n), fmt.Sprint(n))
		leases = append(leases, claim(t, s, 1)[0].Lease)
	}
	var renewal sync.WaitGroup
	defer renewal.Wait()
	check(t, s.Fenced(t.Context(), leases[1], func(tx *Tx) error {
		renewal.Go(func() {
			if held, err := s.Conversations().Renew(t.Context(), leases); !slices.Equal(held, leases) {
				t.Errorf("held = %v (%v)", held, err)
			}
		})
		eventually(t, "the renewal to wait", func() bool {
			waits, err := queryOne(tx.Queries, scanValue[bool], `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted`)
			return waits || err != nil
		})
		return tx.Wake(leases[0].ID)
	}))
}

// Three replicas accept, answer and send at once.
func TestPostgresReplicasLoseAndReorderNothing(t *testing.T) {
	const rooms, each = 6, 15
	url := server.Database(t)
	replicas := []*Store{openURL(t, url), openURL(t, url), openURL(t, url)}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()
	sent := make(chan OutboxReply, 2*rooms*each)
	for _, s := range replicas {
		workers.Go(func() {
			for outbound.Sleep(ctx, time.Millisecond) {
				err := echoDue(ctx, s)
				if err == nil {
					err = sendDue(ctx, s, sent)
				}
				if err != nil && ctx.Err() == nil {
					t.Error(err)
				}
			}
		})
	}
	for n := range rooms * each {
		commitMessage(t, replicas[n/rooms%3], fmt.Sprint(n%rooms), fmt.Sprintf("%03d", n))
	}
	last := map[string]string{}
	for range rooms * each {
		select {
		case o := <-sent:
			if o.Key <= last[o.Lane] {
				t.Errorf("lane %s: %s after %s", o.Lane, o.Key, last[o.Lane])
			}
			last[o.Lane] = o.Key
		case <-ctx.Done():
			t.Fatalf("replies are missing after %v", last)
		}
	}
}

// echoDue claims due conversations, and enqueues one reply for each of their waiting messages.
func echoDue(ctx context.Context, s *Store) error {
	claimed, err := s.Conversations().Claim(ctx, 2)
	if err != nil {
		return err
	}
	for _, c := range claimed {
		items, err := s.Read(ctx).Items(c.ID, Waiting)
		if err != nil {
			return err
		}
		if err := s.Fenced(ctx, c.Lease, func(tx *Tx) error { return echo(tx, c, items) }); err != nil {
			return err
		}
	}
	return nil
}

func echo(tx *Tx, c Conversation, items []InboxItem) error {
	for _, item := range items {
		if _, err := tx.Settle(item.ID, Done, ""); err != nil {
			return err
		}
		reply := OutboxReply{Bot: "main", Lane: string(c.Key.Chat), Key: string(item.Message.ID), Parts: []chat.Part{{}}}
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
	}
	return tx.Release(c.ID, time.Time{})
}

func sendDue(ctx context.Context, s *Store, sent chan<- OutboxReply) error {
	claimed, err := s.Replies("main").Claim(ctx, 2)
	if err != nil {
		return err
	}
	for _, o := range claimed {
		sent <- o
		o.Parts = nil
		if err := s.Write(ctx, func(tx *Tx) error { return tx.AdvanceReply(o) }); err != nil {
			return err
		}
	}
	return nil
}

func BenchmarkPostgresAccept(b *testing.B) {
	config := Config{URL: server.Database(b)}
	var s *Store
	for range 3 {
		var err error
		s, err = Open(b.Context(), b.TempDir(), config)
		if err != nil {
			b.Fatal(err)
		}
		defer s.Close()
	}
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for chatID := rand.Text(); pb.Next(); {
			if err := s.Write(b.Context(), func(tx *Tx) error { return accept(tx, chatID, rand.Text()) }); err != nil {
				b.Error(err)
			}
		}
	})
}
