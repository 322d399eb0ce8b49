package feishu

import (
	"maps"
	"slices"
	"strings"
)

var errNoUserScope = refusal(400, 99991679, "Unauthorized. You do not have permission to perform the requested operation on the resource.")

// A userRoute is a call that takes a person's token.
type userRoute struct {
	scopes string // all of these, separated by spaces
	handle handler
}

// userRoutes returns the calls that take a person's token, by their patterns without /open-apis.
// A pattern that an app can call too is served according to the kind of token.
func (s *Server) userRoutes() []map[string]userRoute {
	return []map[string]userRoute{
		s.peopleRoutes(), s.historyRoutes(), s.calendarRoutes(), s.taskRoutes(),
	}
}

// SetUserScopes sets the scopes that the app may ask people for. Until it is called, the app may ask for any.
func (a *App) SetUserScopes(scopes ...string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.userScopes = append([]string{}, scopes...)
}

func (a *App) mayAskFor(scope string) bool {
	return a.userScopes == nil || scope == "offline_access" || slices.Contains(a.userScopes, scope)
}

// UserToken returns an access token of a person who has consented to the scopes, besides any earlier ones.
func (a *App) UserToken(user string, scopes ...string) string {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	token := newID("u-")
	a.server.accounts.access[token] = a.accumulate(&consent{app: a, user: user, scopes: scopes})
	return token
}

// ScopesAskedBy returns the scopes that an open link of the device flow asks for.
func (s *Server) ScopesAskedBy(link string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, device := range s.accounts.devices {
		if device.link == link {
			return slices.Clone(device.scopes)
		}
	}
	return nil
}

// TrimConsent leaves these scopes out of later grants, although they were asked for.
func (a *App) TrimConsent(scopes ...string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.trimmed = scopes
}

// WithdrawConsent ends all of a person's tokens, as when they remove the app's authorisation.
func (a *App) WithdrawConsent(user string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	theirs := func(_ string, given *consent) bool { return given.app == a && given.user == user }
	maps.DeleteFunc(a.server.accounts.access, theirs)
	maps.DeleteFunc(a.server.accounts.refresh, theirs)
	delete(a.consented, user)
}

// accumulate adds a person's earlier consents to a new one.
func (a *App) accumulate(given *consent) *consent {
	all := slices.Concat(a.consented[given.user], given.scopes)
	all = slices.DeleteFunc(all, func(scope string) bool { return slices.Contains(a.trimmed, scope) })
	slices.Sort(all)
	given.scopes = slices.Compact(all)
	a.consented[given.user] = given.scopes
	return given
}

// asUser serves a route for a person's token, and leaves any other token to asApp.
func (s *Server) asUser(route userRoute, asApp handler) handler {
	return func(c *call) (any, *apiError) {
		token := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
		if !strings.HasPrefix(token, "u-") {
			if asApp == nil {
				return nil, errBadUserToken
			}
			return asApp(c)
		}
		given := s.accounts.access[token]
		if given == nil {
			return nil, errBadUserToken
		}
		c.app = given.app
		c.user = given.user
		c.scopes = given.scopes
		if err := c.require(strings.Fields(route.scopes)...); err != nil {
			return nil, err
		}
		if err := s.throttleRoute(c); err != nil {
			return nil, err
		}
		return route.handle(c)
	}
}

// require refuses a person's call unless both the app and the person's token have the scopes.
func (c *call) require(scopes ...string) *apiError {
	for _, scope := range scopes {
		if !c.app.mayAskFor(scope) {
			return errNoScope.withDetail(scope)
		}
		if !slices.Contains(c.scopes, scope) {
			return errNoUserScope.withDetail(scope)
		}
	}
	return nil
}
