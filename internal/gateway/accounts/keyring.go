package accounts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/store"
)

const (
	// refreshMargin is how long before its end a token is replaced.
	refreshMargin = time.Minute
	// refreshTimeout bounds a refresh, with the wait for another that is under way.
	refreshTimeout = 40 * time.Second
	// commitTimeout bounds the commit of tokens, which goes ahead whatever has become of the caller.
	commitTimeout = 5 * time.Second
)

// CheckKey makes the key if there is none, and reports one that does not fit the stored tokens.
func (d *Service) CheckKey(ctx context.Context) error {
	sealed, err := d.Store.Read(ctx).AnySealed()
	if err != nil {
		return err
	}
	if sealed == "" {
		return d.vault.load()
	}
	return d.vault.recognise(sealed)
}

// Connections lists what a person has connected or installed.
func (d *Service) Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error) {
	rows, err := d.Store.Read(ctx).Connections(p)
	var list []connections.Connection
	for _, row := range rows {
		list = append(list, row.Connection)
	}
	return list, err
}

// Grant returns a person's grant, refreshed first if its access token is about to end or is
// the one that a server has just refused. Since a refresh token may be good for one use,
// refreshes take turns across all replicas, and each is stored before anyone can use it.
func (d *Service) Grant(ctx context.Context, p connections.Person, name, refused string, refresh connections.Refresher) (connections.Grant, error) {
	_, seen, err := d.load(ctx, p, name)
	if err != nil || seen.AccessToken != refused && !d.ending(seen) {
		return seen, err
	}

	// Only the wait for the lock ends with ctx: a refresh that is cut off loses the account.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	held, release, err := d.Store.Hold(steady, "refresh "+string(owner(p, name)))
	if detach(); err != nil {
		return connections.Grant{}, err
	}
	defer release()
	row, grant, err := d.load(held, p, name)
	if err != nil || grant.AccessToken != seen.AccessToken || grant.RefreshToken != seen.RefreshToken {
		return grant, err
	}
	renewed, err := d.renew(held, p, row, grant, refresh)
	if err != nil && !errors.Is(err, connections.ErrLapsed) && grant.AccessToken != refused && time.Now().Before(grant.Expires) {
		return grant, nil // it is good for a little longer
	}
	return renewed, err
}

func (d *Service) ending(g connections.Grant) bool {
	margin := refreshMargin
	if g.RefreshToken == "" { // nothing is gained by giving it up early
		margin = 0
	}
	return !g.Expires.IsZero() && time.Until(g.Expires) < margin
}

func (d *Service) renew(ctx context.Context, p connections.Person, row store.Connection, old connections.Grant, refresh connections.Refresher) (connections.Grant, error) {
	sealedBefore := row.Sealed
	grant, err := refresh(ctx, old)
	switch {
	case errors.Is(err, connections.ErrLapsed):
		d.metrics.refreshes.WithLabelValues(refreshLapsed).Inc()
		row.Lapsed, row.Sealed = true, ""
	case err != nil:
		d.metrics.refreshes.WithLabelValues(refreshFailed).Inc()
		return connections.Grant{}, fmt.Errorf("refresh the token: %w", err)
	default:
		d.metrics.refreshes.WithLabelValues(refreshed).Inc()
		if row.Sealed, err = d.sealGrant(p, row.Name, grant); err != nil {
			return connections.Grant{}, err
		}
	}
	var current bool
	err = d.commit(ctx, func(tx *store.Tx) (err error) {
		if row.Lapsed {
			// If the lock was lost, its next holder may have spent the refresh token and stored a good grant.
			stored, err := tx.Connection(p, row.Name)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if stored.Sealed != sealedBefore {
				return nil
			}
		}
		if current, err = tx.UpdateConnection(p, row); err != nil || !current || !row.Lapsed {
			return err
		}
		return tx.Audit(store.Audit{Bot: chat.BotID(p.Bot), Person: chat.UserID(p.ID), Action: "connection.lapsed", Subject: row.Name})
	})
	if err == nil && (row.Lapsed || !current) {
		err = connections.ErrLapsed
	}
	if err != nil {
		return connections.Grant{}, err
	}
	return grant, nil
}

func (d *Service) load(ctx context.Context, p connections.Person, name string) (row store.Connection, grant connections.Grant, err error) {
	row, err = d.Store.Read(ctx).Connection(p, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && row.Sealed == "" {
		err = connections.ErrLapsed
	}
	if err != nil {
		return row, grant, err
	}
	plain, err := d.vault.open(row.Sealed, owner(p, name))
	if err == nil {
		err = json.Unmarshal(plain, &grant)
	}
	d.Secrets.Add(grant.AccessToken, grant.RefreshToken)
	return row, grant, err
}

func (d *Service) sealGrant(p connections.Person, name string, grant connections.Grant) (string, error) {
	if grant.AccessToken == "" {
		return "", nil
	}
	d.Secrets.Add(grant.AccessToken, grant.RefreshToken)
	plain, err := json.Marshal(grant)
	if err != nil {
		return "", err
	}
	return d.vault.seal(plain, owner(p, name))
}

func (d *Service) commit(ctx context.Context, fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	return d.Store.Write(ctx, fn)
}
