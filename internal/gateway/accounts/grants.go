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
	// refreshMargin is how long before it expires an access token is refreshed.
	refreshMargin = time.Minute
	// refreshTimeout bounds a refresh, including the wait for another one that is under way.
	refreshTimeout = 40 * time.Second
)

// CheckKey creates the encryption key if there is none. It fails if the key is not the one that sealed the stored tokens.
func (s *Service) CheckKey(ctx context.Context) error {
	sealed, err := s.store.Read(ctx).AnySealedTokens()
	if err != nil {
		return err
	}
	if sealed == "" {
		return s.sealer.loadKey()
	}
	return s.sealer.checkKey(sealed)
}

// Connections lists what a person has connected or installed.
func (s *Service) Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error) {
	rows, err := s.store.Read(ctx).Connections(p)
	var list []connections.Connection
	for _, row := range rows {
		list = append(list, row.Connection)
	}
	return list, err
}

// Grant returns a person's grant. It refreshes the grant first if its access token is about to expire, or
// is refusedToken, which a server has just refused. A refresh token may be good for only one use, so
// refreshes of a grant run one at a time across all replicas, and each is stored before anyone uses it.
func (s *Service) Grant(
	ctx context.Context, p connections.Person, name, refusedToken string, refresh connections.Refresher,
) (connections.Grant, error) {
	_, before, err := s.loadGrant(ctx, p, name)
	if err != nil {
		return connections.Grant{}, err
	}
	if before.AccessToken != refusedToken && !expiresSoon(before) {
		return before, nil
	}

	// Only the wait for the lock ends with ctx. Cutting off the refresh itself could lose the new refresh token.
	refreshCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	lockCtx, unlock, err := s.store.AcquireLock(refreshCtx, "refresh "+string(rowID(p, name)))
	detach()
	if err != nil {
		return connections.Grant{}, err
	}
	defer unlock()

	row, grant, err := s.loadGrant(lockCtx, p, name)
	if err != nil {
		return connections.Grant{}, err
	}
	if grant.AccessToken != before.AccessToken || grant.RefreshToken != before.RefreshToken {
		return grant, nil // another turn refreshed it while this one waited for the lock
	}
	refreshed, err := s.refreshGrant(lockCtx, p, row, grant, refresh)
	stillUsable := grant.AccessToken != refusedToken && time.Now().Before(grant.Expires)
	if err != nil && !errors.Is(err, connections.ErrLapsed) && stillUsable {
		return grant, nil
	}
	return refreshed, err
}

func expiresSoon(g connections.Grant) bool {
	margin := refreshMargin
	if g.RefreshToken == "" { // it cannot be refreshed, so use it to the end
		margin = 0
	}
	return !g.Expires.IsZero() && time.Until(g.Expires) < margin
}

// refreshGrant exchanges a grant for a new one and stores that. The caller holds the grant's lock.
func (s *Service) refreshGrant(
	ctx context.Context, p connections.Person, row store.Connection, old connections.Grant, refresh connections.Refresher,
) (connections.Grant, error) {
	grant, err := refresh(ctx, old)
	if errors.Is(err, connections.ErrLapsed) {
		s.metrics.refreshes.WithLabelValues(refreshLapsed).Inc()
		if err := s.markLapsed(ctx, p, row); err != nil {
			return connections.Grant{}, err
		}
		return connections.Grant{}, connections.ErrLapsed
	}
	if err != nil {
		s.metrics.refreshes.WithLabelValues(refreshFailed).Inc()
		return connections.Grant{}, fmt.Errorf("refresh the token: %w", err)
	}
	s.metrics.refreshes.WithLabelValues(refreshOK).Inc()
	if err := s.replaceGrant(ctx, p, row, grant); err != nil {
		return connections.Grant{}, err
	}
	return grant, nil
}

// replaceGrant stores a refreshed grant. It returns [connections.ErrLapsed] if the
// connection has been revoked or replaced meanwhile, and then stores nothing.
func (s *Service) replaceGrant(ctx context.Context, p connections.Person, row store.Connection, grant connections.Grant) error {
	sealed, err := s.sealGrant(p, row.Name, grant)
	if err != nil {
		return err
	}
	row.Sealed = sealed
	ctx, cancel := commitContext(ctx)
	defer cancel()
	return s.store.Write(ctx, func(tx *store.Tx) error {
		updated, err := tx.UpdateConnection(p, row)
		if err != nil {
			return err
		}
		if !updated {
			return connections.ErrLapsed
		}
		return nil
	})
}

// markLapsed deletes the tokens of a connection whose refresh was refused for good.
func (s *Service) markLapsed(ctx context.Context, p connections.Person, row store.Connection) error {
	ctx, cancel := commitContext(ctx)
	defer cancel()
	return s.store.Write(ctx, func(tx *store.Tx) error {
		stored, err := tx.Connection(p, row.Name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		// If the lock was lost, its next holder may have spent the refresh token and stored a good grant.
		if stored.Sealed != row.Sealed {
			return nil
		}
		row.Lapsed = true
		row.Sealed = ""
		updated, err := tx.UpdateConnection(p, row)
		if err != nil || !updated {
			return err
		}
		return tx.Audit(store.AuditRecord{Bot: chat.BotID(p.Bot), Person: chat.UserID(p.ID), Action: "connection.lapsed", Subject: row.Name})
	})
}

// loadGrant returns a connection's row and its decrypted grant, or [connections.ErrLapsed] if it has no tokens.
func (s *Service) loadGrant(ctx context.Context, p connections.Person, name string) (store.Connection, connections.Grant, error) {
	var grant connections.Grant
	row, err := s.store.Read(ctx).Connection(p, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return row, grant, err
	}
	if row.Sealed == "" {
		return row, grant, connections.ErrLapsed
	}
	grant, err = s.unsealGrant(p, row)
	if err != nil {
		return row, grant, err
	}
	s.secrets.Add(grant.AccessToken, grant.RefreshToken)
	return row, grant, nil
}

func (s *Service) unsealGrant(p connections.Person, row store.Connection) (grant connections.Grant, err error) {
	plain, err := s.sealer.unseal(row.Sealed, rowID(p, row.Name))
	if err != nil {
		return grant, err
	}
	err = json.Unmarshal(plain, &grant)
	return grant, err
}

// sealGrant encrypts a grant for storage. A grant without a token, such as that of an install, is stored as "".
func (s *Service) sealGrant(p connections.Person, name string, grant connections.Grant) (string, error) {
	if grant.AccessToken == "" {
		return "", nil
	}
	s.secrets.Add(grant.AccessToken, grant.RefreshToken)
	plain, err := json.Marshal(grant)
	if err != nil {
		return "", err
	}
	return s.sealer.seal(plain, rowID(p, name))
}
