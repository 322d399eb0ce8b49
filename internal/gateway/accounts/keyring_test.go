package accounts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
)

var alice = connections.Person{Bot: "main", ID: "alice"}

// withGrant runs a test on fake time, with a token of Alice's for "s" that lasts an hour.
func withGrant(t *testing.T, test func(t *testing.T, d *Service)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s, err := store.Open(t.Context(), dir, store.Config{})
		must(t, err)
		defer s.Close()
		d := NewService(Options{Store: s, DataDir: dir, Secrets: redact.New(), Log: zap.NewNop()})
		sealed, err := d.sealGrant(alice, "s", connections.Grant{AccessToken: "first", RefreshToken: "r", Expires: time.Now().Add(time.Hour)})
		must(t, err)
		keep(t, d, alice, sealed)
		test(t, d)
	})
}

func keep(t *testing.T, d *Service, p connections.Person, sealed string) {
	must(t, d.Store.Write(t.Context(), func(tx *store.Tx) error {
		return tx.SaveConnection(p, store.Connection{Connection: connections.Connection{ID: "id", Name: "s", Since: tx.Now()}, Sealed: sealed})
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTurnsThatNeedARefreshShareOne(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		var refreshes atomic.Int32
		refresh := func(context.Context, connections.Grant) (connections.Grant, error) {
			refreshes.Add(1)
			time.Sleep(time.Second)
			return connections.Grant{AccessToken: "second", RefreshToken: "r2"}, nil
		}
		time.Sleep(time.Hour - refreshMargin/2)
		var turns sync.WaitGroup
		for range 8 {
			turns.Go(func() {
				if grant, err := d.Grant(t.Context(), alice, "s", "", refresh); grant.AccessToken != "second" {
					t.Errorf("%+v, %v", grant, err)
				}
			})
		}
		if turns.Wait(); refreshes.Load() != 1 {
			t.Errorf("%d refreshes", refreshes.Load())
		}
	})
}

func TestRefreshIsStoredThoughItsTurnIsStopped(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		turn, stop := context.WithCancel(t.Context())
		_, err := d.Grant(turn, alice, "s", "first", func(ctx context.Context, _ connections.Grant) (connections.Grant, error) {
			stop()
			synctest.Wait()
			return connections.Grant{AccessToken: "second"}, ctx.Err()
		})
		must(t, err)
		if _, grant, err := d.load(t.Context(), alice, "s"); grant.AccessToken != "second" {
			t.Errorf("%+v, %v", grant, err)
		}
	})
}

func TestOutageCostsNoGrant(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		outage := errors.New("outage")
		down := func(context.Context, connections.Grant) (connections.Grant, error) {
			return connections.Grant{}, outage
		}
		time.Sleep(time.Hour - refreshMargin/2)
		if grant, err := d.Grant(t.Context(), alice, "s", "", down); grant.AccessToken != "first" {
			t.Errorf("while the token lasts: %+v, %v", grant, err)
		}
		time.Sleep(refreshMargin)
		for range 2 {
			if _, err := d.Grant(t.Context(), alice, "s", "", down); !errors.Is(err, outage) {
				t.Errorf("once it has ended: %v", err)
			}
		}
	})
}

func TestRefreshDoesNotUndoARevocation(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		_, err := d.Grant(t.Context(), alice, "s", "first", func(ctx context.Context, _ connections.Grant) (connections.Grant, error) {
			return connections.Grant{AccessToken: "second"}, d.Store.Write(ctx, func(tx *store.Tx) error {
				_, err := tx.DeleteConnection(alice, "s")
				return err
			})
		})
		if held, _ := d.Connections(t.Context(), alice); !errors.Is(err, connections.ErrLapsed) || len(held) > 0 {
			t.Errorf("%v, leaving %+v", err, held)
		}
	})
}

func TestRefusedRefreshKeepsAGrantStoredMeanwhile(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		_, err := d.Grant(t.Context(), alice, "s", "first", func(context.Context, connections.Grant) (connections.Grant, error) {
			sealed, err := d.sealGrant(alice, "s", connections.Grant{AccessToken: "second"})
			must(t, err)
			keep(t, d, alice, sealed)
			return connections.Grant{}, connections.ErrLapsed
		})
		if !errors.Is(err, connections.ErrLapsed) {
			t.Errorf("the refused refresh: %v", err)
		}
		if _, grant, err := d.load(t.Context(), alice, "s"); grant.AccessToken != "second" {
			t.Errorf("%+v, %v", grant, err)
		}
	})
}

func TestSealedTokenOpensOnlyInItsRowAndUnderItsKey(t *testing.T) {
	withGrant(t, func(t *testing.T, d *Service) {
		row, _, err := d.load(t.Context(), alice, "s")
		must(t, err)
		bob := connections.Person{Bot: "main", ID: "bob"}
		keep(t, d, bob, row.Sealed)
		if grant, err := d.Grant(t.Context(), bob, "s", "", nil); err == nil {
			t.Errorf("Bob got %+v", grant)
		}

		must(t, d.CheckKey(t.Context()))
		d.vault = &vault{dir: t.TempDir()}
		if err := d.CheckKey(t.Context()); !errors.Is(err, ErrWrongKey) {
			t.Errorf("with another key: %v", err)
		}
		d.vault = &vault{dir: t.TempDir()}
		must(t, os.WriteFile(filepath.Join(d.vault.dir, keyFile), []byte("short"), 0o600))
		if err := d.CheckKey(t.Context()); err == nil || !strings.Contains(err.Error(), keyFile) {
			t.Errorf("with a damaged key: %v", err)
		}
	})
}

func TestFullestCardFitsEveryPlatform(t *testing.T) {
	o := store.Operation{Operation: connections.Operation{ID: strings.Repeat("i", 16)}, Language: chat.Chinese}
	for range 5 {
		o.Targets = append(o.Targets, connections.Target{
			Name: strings.Repeat("n", 64), State: connections.Failed, Failure: connections.Failure{Reason: strings.Repeat("<", maxReason)},
		})
	}
	c := card(o, true)
	if len(c.Text) > chat.MaxCardText || strings.Contains(c.Text, "<") {
		t.Errorf("%d bytes: %s", len(c.Text), c.Text)
	}
	for _, b := range c.Buttons {
		if len(b.Action) > chat.MaxAction {
			t.Errorf("the action %q is too long", b.Action)
		}
	}
}
