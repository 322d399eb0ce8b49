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
	"gatewayd/test/storetest"
)

var alice = connections.Person{Bot: "main", ID: "alice"}

// withGrant runs a test on fake time, with a token of Alice's for "s" that lasts an hour.
func withGrant(t *testing.T, test func(t *testing.T, service *Service)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		storetest.Prepare(t, dir)
		db, err := store.Open(t.Context(), dir, store.Config{})
		must(t, err)
		defer db.Close()
		service := NewService(Options{Store: db, DataDir: dir, Secrets: redact.New(), Log: zap.NewNop()})
		grant := connections.Grant{AccessToken: "first", RefreshToken: "r", Expires: time.Now().Add(time.Hour)}
		sealed, err := service.sealGrant(alice, "s", grant)
		must(t, err)
		saveConnection(t, service, alice, sealed)
		test(t, service)
	})
}

func saveConnection(t *testing.T, service *Service, p connections.Person, sealed string) {
	must(t, service.store.Write(t.Context(), func(tx *store.Tx) error {
		connection := connections.Connection{ID: "id", Name: "s", Since: tx.Now()}
		return tx.SaveConnection(p, store.Connection{Connection: connection, Sealed: sealed})
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTurnsThatNeedARefreshShareOne(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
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
				if grant, err := service.Grant(t.Context(), alice, "s", "", refresh); grant.AccessToken != "second" {
					t.Errorf("%+v, %v", grant, err)
				}
			})
		}
		turns.Wait()
		if refreshes.Load() != 1 {
			t.Errorf("%d refreshes", refreshes.Load())
		}
	})
}

func TestRefreshIsStoredThoughItsTurnIsStopped(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		turn, stop := context.WithCancel(t.Context())
		_, err := service.Grant(turn, alice, "s", "first", func(ctx context.Context, _ connections.Grant) (connections.Grant, error) {
			stop()
			synctest.Wait()
			return connections.Grant{AccessToken: "second"}, ctx.Err()
		})
		must(t, err)
		if _, grant, err := service.loadGrant(t.Context(), alice, "s"); grant.AccessToken != "second" {
			t.Errorf("%+v, %v", grant, err)
		}
	})
}

func TestGrantSurvivesAnOutageOfItsProvider(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		outage := errors.New("outage")
		down := func(context.Context, connections.Grant) (connections.Grant, error) {
			return connections.Grant{}, outage
		}
		time.Sleep(time.Hour - refreshMargin/2)
		if grant, err := service.Grant(t.Context(), alice, "s", "", down); grant.AccessToken != "first" {
			t.Errorf("while the token lasts: %+v, %v", grant, err)
		}
		time.Sleep(refreshMargin)
		for range 2 {
			if _, err := service.Grant(t.Context(), alice, "s", "", down); !errors.Is(err, outage) {
				t.Errorf("once it has ended: %v", err)
			}
		}
	})
}

func TestRefreshDoesNotUndoARevocation(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		_, err := service.Grant(t.Context(), alice, "s", "first", func(ctx context.Context, _ connections.Grant) (connections.Grant, error) {
			return connections.Grant{AccessToken: "second"}, service.store.Write(ctx, func(tx *store.Tx) error {
				_, err := tx.DeleteConnection(alice, "s")
				return err
			})
		})
		if held, _ := service.Connections(t.Context(), alice); !errors.Is(err, connections.ErrLapsed) || len(held) > 0 {
			t.Errorf("%v, leaving %+v", err, held)
		}
	})
}

func TestRefusedRefreshKeepsAGrantStoredMeanwhile(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		_, err := service.Grant(t.Context(), alice, "s", "first", func(context.Context, connections.Grant) (connections.Grant, error) {
			sealed, err := service.sealGrant(alice, "s", connections.Grant{AccessToken: "second"})
			must(t, err)
			saveConnection(t, service, alice, sealed)
			return connections.Grant{}, connections.ErrLapsed
		})
		if !errors.Is(err, connections.ErrLapsed) {
			t.Errorf("the refused refresh: %v", err)
		}
		if _, grant, err := service.loadGrant(t.Context(), alice, "s"); grant.AccessToken != "second" {
			t.Errorf("%+v, %v", grant, err)
		}
	})
}

func TestSealedTokenOpensOnlyInItsRowAndUnderItsKey(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		row, _, err := service.loadGrant(t.Context(), alice, "s")
		must(t, err)
		bob := connections.Person{Bot: "main", ID: "bob"}
		saveConnection(t, service, bob, row.Sealed)
		if grant, err := service.Grant(t.Context(), bob, "s", "", nil); err == nil {
			t.Errorf("Bob got %+v", grant)
		}

		must(t, service.CheckKey(t.Context()))
		service.sealer = &sealer{dir: t.TempDir()}
		if err := service.CheckKey(t.Context()); !errors.Is(err, ErrWrongKey) {
			t.Errorf("with another key: %v", err)
		}
		service.sealer = &sealer{dir: t.TempDir()}
		must(t, os.WriteFile(filepath.Join(service.sealer.dir, keyFile), []byte("short"), 0o600))
		if err := service.CheckKey(t.Context()); err == nil || !strings.Contains(err.Error(), keyFile) {
			t.Errorf("with a damaged key: %v", err)
		}
	})
}

func TestFullestCardFitsEveryPlatform(t *testing.T) {
	o := store.Operation{Operation: connections.Operation{ID: strings.Repeat("i", 16)}, Language: chat.Chinese}
	for range 5 {
		o.Targets = append(o.Targets, connections.TargetStatus{
			Name: strings.Repeat("n", 64), State: connections.Failed,
			Failure: connections.Failure{Reason: strings.Repeat("<", maxReasonBytes)},
		})
	}
	c := renderCard(o, "", true)
	if len(c.Text) > chat.MaxCardText || strings.Contains(c.Text, "<") {
		t.Errorf("%d bytes: %s", len(c.Text), c.Text)
	}
	for _, b := range c.Buttons {
		if len(b.Action) > chat.MaxAction {
			t.Errorf("the action %q is too long", b.Action)
		}
	}
}
