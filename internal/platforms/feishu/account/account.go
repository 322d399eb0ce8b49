// Package account connects a person's own Feishu account to an app, by the OAuth device flow.
package account

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
)

// The durations, in seconds, that Feishu's own clients assume when the server gives none.
const (
	defaultLinkSeconds     = 240
	defaultIntervalSeconds = 5
	slowDownSeconds        = 5
)

// Flow is the device flow for one app and one set of scopes.
type Flow struct {
	oauth  api.OAuth
	scopes []string
}

// NewFlow returns a flow that asks for the given scopes, and for offline_access so that the grant can be refreshed.
func NewFlow(app api.App, scopes []string) Flow {
	// A flow is made for only a call or two and is never closed, so it must leave no idle socket behind.
	transport := outbound.NewTransport(0)
	transport.DisableKeepAlives = true
	client := &http.Client{Transport: transport, CheckRedirect: outbound.NoRedirects}
	return Flow{oauth: api.OAuth{App: app, HTTP: client}, scopes: append([]string{"offline_access"}, scopes...)}
}

// pollState is what one poll needs from the one before. It is stored in [connections.Progress.Memo].
type pollState struct {
	DeviceCode      string `json:"device_code"`
	IntervalSeconds int    `json:"interval"`
	// Unchecked is a grant whose owner is not known yet. It must be stored, because its device code is used up.
	Unchecked *connections.Grant `json:"unchecked,omitempty"`
}

// pending returns the progress of a flow that must be polled again.
func (s pollState) pending() (connections.Progress, error) {
	encoded, err := json.Marshal(s)
	return connections.Progress{FlowState: encoded, PollAfter: seconds(s.IntervalSeconds)}, err
}

// Prepare asks Feishu for the link that the person must open.
func (f Flow) Prepare(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	device, err := f.oauth.StartDeviceFlow(ctx, f.scopesFor(a))
	if err != nil {
		return connections.Progress{}, err
	}
	state := pollState{DeviceCode: device.DeviceCode, IntervalSeconds: cmp.Or(max(device.IntervalSeconds, 0), defaultIntervalSeconds)}
	progress, err := state.pending()
	progress.URL = device.Link
	progress.ValidFor = seconds(cmp.Or(max(device.LifetimeSeconds, 0), defaultLinkSeconds))
	return progress, err
}

// scopesFor returns the flow's own scopes and those of the attempt.
func (f Flow) scopesFor(a connections.Attempt) []string {
	scopes := slices.Concat(f.scopes, a.Scopes)
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// Observe polls once. Feishu authorises whoever opens the link,
// so Observe accepts a grant only if it belongs to the person who was asked.
func (f Flow) Observe(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	var state pollState
	if err := json.Unmarshal(a.FlowState, &state); err != nil {
		return connections.Progress{}, err
	}
	if state.Unchecked == nil {
		token, err := f.oauth.RedeemDeviceCode(ctx, state.DeviceCode)
		if refusal, refused := errors.AsType[api.OAuthError](err); refused {
			return state.afterRefusal(refusal)
		}
		if err != nil {
			return connections.Progress{}, err
		}
		state.Unchecked = new(grantOf(token, f.scopesFor(a)))
	}
	owner, err := f.oauth.Owner(ctx, state.Unchecked.AccessToken)
	if refusal, refused := errors.AsType[api.OAuthError](err); refused {
		return state.afterRefusal(refusal)
	}
	if err != nil {
		return state.pending() // keeps the grant, so that the next poll can check it
	}
	if owner != a.Person.ID {
		return connections.Progress{}, connections.Failure{Reason: connections.WrongAccount}
	}
	return connections.Progress{Grant: state.Unchecked}, nil
}

// afterRefusal decides whether the flow goes on or fails when Feishu has refused a call.
func (s pollState) afterRefusal(refusal api.OAuthError) (connections.Progress, error) {
	switch refusal.Name {
	case "slow_down":
		s.IntervalSeconds += slowDownSeconds
		return s.pending()
	case "authorization_pending", "expired_token": // the gateway expires a link by its own clock
		return s.pending()
	case "access_denied":
		return connections.Progress{}, connections.Failure{Reason: connections.Declined}
	default:
		return connections.Progress{}, connections.Failure{Reason: refusal.Error()}
	}
}

// Refresh renews a grant, and uses up its refresh token. It is a [connections.Refresher].
func (f Flow) Refresh(ctx context.Context, old connections.Grant) (connections.Grant, error) {
	if old.RefreshToken == "" {
		return connections.Grant{}, connections.ErrLapsed
	}
	token, err := f.oauth.Refresh(ctx, old.RefreshToken)
	if refusal, refused := errors.AsType[api.OAuthError](err); refused && refusal.InvalidGrant() {
		return connections.Grant{}, fmt.Errorf("%w (%w)", connections.ErrLapsed, refusal)
	}
	if err != nil {
		return connections.Grant{}, err
	}
	grant := grantOf(token, old.Scopes)
	grant.Audience = old.Audience
	return grant, nil
}

// grantOf returns the grant of a token. It has the expected scopes if Feishu names none.
func grantOf(token api.UserToken, expected []string) connections.Grant {
	grant := connections.Grant{AccessToken: token.Access, RefreshToken: token.Refresh, Scopes: expected, Issued: time.Now()}
	if token.Scope != "" {
		grant.Scopes = strings.Fields(token.Scope)
	}
	if token.LifetimeSeconds > 0 {
		grant.Expires = time.Now().Add(seconds(token.LifetimeSeconds))
	}
	if token.RefreshLifetimeSeconds > 0 {
		grant.RefreshExpires = grant.Issued.Add(seconds(token.RefreshLifetimeSeconds))
	}
	return grant
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
