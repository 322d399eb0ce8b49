package feishu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	errBadClient     = oauthRefusal(20002, "invalid_client")
	errBadScope      = oauthRefusal(20027, "invalid_scope")
	errPending       = oauthRefusal(20094, "authorization_pending")
	errDeclined      = oauthRefusal(20095, "access_denied")
	errDeviceExpired = oauthRefusal(20096, "expired_token")
	errBadRefresh    = oauthRefusal(20073, "invalid_grant")
	errBadUserToken  = refusal(401, 99991668, "Invalid access token for authorization.")
)

func oauthRefusal(code int, name string) *apiError {
	return &apiError{status: 400, code: code, oauth: name}
}

// accounts holds the state of the device flows and of people's tokens.
type accounts struct {
	linkLife        time.Duration
	devices         []*consent
	access, refresh map[string]*consent // by token
	redirects       map[*App]string
	signIns         map[string]*signIn // by code
}

// consent is one device flow and, once the person has agreed, what its tokens stand for.
type consent struct {
	app        *App
	code, link string
	scopes     []string
	expires    time.Time
	answered   bool
	user       string // empty if they declined
}

// SetLinkLife sets how long later links of the device flow last, in whole seconds. The default is four minutes.
func (s *Server) SetLinkLife(life time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.linkLife = life
}

// Authorise acts as a person who opens a link of the device flow and consents. If user is "", the person declines.
func (s *Server) Authorise(link, user string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.accounts.devices {
		if c.link == link && !c.answered && time.Now().Before(c.expires) {
			c.answered = true
			c.user = user
			return nil
		}
	}
	return fmt.Errorf("the link %q is unknown, used or expired", link)
}

// Owner returns the person to whom a user access token belongs, and its scopes. The person is "" if the token is unknown.
func (s *Server) Owner(token string) (user string, scopes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.accounts.access[token]; c != nil {
		return c.user, c.scopes
	}
	return "", nil
}

// InvalidateUserTokens ends all user access tokens early. Refresh tokens still work.
func (s *Server) InvalidateUserTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.accounts.access)
}

func (s *Server) beginDeviceFlow(c *call) (any, *apiError) {
	id, secret, _ := c.BasicAuth()
	app := s.apps[id]
	if app == nil || app.Secret != secret || c.PostFormValue("client_id") != id {
		return nil, errBadClient
	}
	for scope := range strings.FieldsSeq(c.PostFormValue("scope")) {
		if !app.mayAskFor(scope) {
			return nil, errBadScope
		}
	}
	life := cmp.Or(s.accounts.linkLife, 4*time.Minute)
	device := &consent{
		app: app, code: newID("dc-"), link: s.URL + "/oauth/v1/device/verify?flow_id=" + newID(""),
		scopes: strings.Fields(c.PostFormValue("scope")), expires: time.Now().Add(life),
	}
	s.accounts.devices = append(s.accounts.devices, device)
	return topLevel{"device_code": device.code, "verification_uri_complete": device.link, "expires_in": int(life.Seconds()), "interval": 1}, nil
}

func (s *Server) issueUserToken(c *call) (any, *apiError) {
	if strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") {
		return s.redeemSignIn(c)
	}
	app := s.apps[c.PostFormValue("client_id")]
	if app == nil || app.Secret != c.PostFormValue("client_secret") {
		return nil, errBadClient
	}
	given, err := s.accounts.redeem(app, c.PostFormValue)
	if err != nil {
		return nil, err
	}
	access, refresh := newID("u-"), newID("ur-")
	s.accounts.access[access] = given
	answer := topLevel{"access_token": access, "token_type": "Bearer", "expires_in": 7200, "scope": strings.Join(given.scopes, " ")}
	if slices.Contains(given.scopes, "offline_access") {
		s.accounts.refresh[refresh] = given
		answer["refresh_token"] = refresh
		answer["refresh_token_expires_in"] = 7 * 24 * 60 * 60
	}
	return answer, nil
}

// redeem uses up a device code or a refresh token, and returns the consent behind it.
func (a *accounts) redeem(app *App, form func(string) string) (*consent, *apiError) {
	if form("grant_type") == "refresh_token" {
		given := a.refresh[form("refresh_token")]
		delete(a.refresh, form("refresh_token"))
		if given == nil || given.app != app {
			return nil, errBadRefresh
		}
		return given, nil
	}
	i := slices.IndexFunc(a.devices, func(c *consent) bool { return c.code == form("device_code") && c.app == app })
	switch {
	case i < 0 || form("grant_type") != "urn:ietf:params:oauth:grant-type:device_code":
		return nil, errBadRefresh
	case time.Now().After(a.devices[i].expires):
		return nil, errDeviceExpired
	case !a.devices[i].answered:
		return nil, errPending
	case a.devices[i].user == "":
		return nil, errDeclined
	}
	given := a.devices[i]
	a.devices = slices.Delete(a.devices, i, i+1)
	return app.accumulate(given), nil
}

func (s *Server) ownUserInfo(c *call) (any, *apiError) {
	given := s.accounts.access[strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")]
	if given == nil {
		return nil, errBadUserToken
	}
	return describeUser(given.user), nil
}
