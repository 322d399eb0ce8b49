package accounts

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/connections"
)

func TestIdleGrantIsKeptFresh(t *testing.T) {
	withGrant(t, func(t *testing.T, service *Service) {
		const day = 24 * time.Hour
		var refreshes atomic.Int32
		var down atomic.Bool
		refresh := func(_ context.Context, old connections.Grant) (connections.Grant, error) {
			now := time.Now()
			switch {
			case down.Load():
				return connections.Grant{}, errors.New("down")
			case !old.RefreshExpires.IsZero() && now.After(old.RefreshExpires):
				return connections.Grant{}, connections.ErrLapsed
			}
			token := fmt.Sprint("token", refreshes.Add(1))
			return connections.Grant{
				AccessToken: token, RefreshToken: "r" + token, Issued: now, Expires: now.Add(time.Hour), RefreshExpires: now.Add(2 * day),
			}, nil
		}
		saveConnection(t, service, connections.Person{Bot: "main", ID: "aaron"}, "damaged, and read first")
		for range 2 { // replicas
			stop := service.RefreshIdle(t.Context(), "", func(string) connections.Refresher { return refresh })
			defer stop()
		}

		time.Sleep(day - time.Hour)
		down.Store(true)
		time.Sleep(day / 2)
		down.Store(false)
		time.Sleep(4 * day)
		if got := refreshes.Load(); got != 5 {
			t.Errorf("got %d refreshes, want one at first and then one a day", got)
		}
		if _, err := service.Grant(t.Context(), alice, "s", "", refresh); err != nil {
			t.Errorf("after five idle days: %v", err)
		}
	})
}
