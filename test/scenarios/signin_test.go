package scenarios

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/oidc"
	"gatewayd/test/rig"
)

// A cookieClient keeps cookies as a browser does, by host and not by port.
type cookieClient struct {
	t *testing.T
	http.Client
}

func newCookieClient(t *testing.T) *cookieClient {
	jar, _ := cookiejar.New(nil) // it cannot fail without options
	return &cookieClient{t, http.Client{Jar: jar, Timeout: patience}}
}

// open returns the body of a response that must have this status, and the address at which any redirects ended.
func (c *cookieClient) open(status int, method, address, body string) (io.Reader, *url.URL) {
	c.t.Helper()
	request, _ := http.NewRequest(method, address, strings.NewReader(body)) // the tests' addresses are well formed
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // a kept connection would not survive a restart
	response, err := c.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != status {
		text, _ := io.ReadAll(response.Body)
		c.t.Fatalf("%s %s: got %d %s, want %d", method, address, response.StatusCode, text, status)
	}
	return response.Body, response.Request.URL
}

// expect reads a route of the API, whose answer must have this status and hold each of the words.
func (c *cookieClient) expect(s *scene, status int, path string, words ...string) {
	c.t.Helper()
	body, _ := c.open(status, http.MethodGet, s.HTTPURL+"/api/v1"+path, "")
	text, _ := io.ReadAll(body)
	for _, word := range words {
		if !strings.Contains(string(text), word) {
			c.t.Errorf("%s lacks %s: %s", path, word, text)
		}
	}
}

// signIn signs in as an account of the provider, and checks the fragment with which the console opens.
func (c *cookieClient) signIn(s *scene, account, wantFragment string) *cookieClient {
	c.t.Helper()
	_, page := c.open(http.StatusOK, http.MethodGet, s.HTTPURL+"/auth/login", "")
	query := page.Query()
	query.Set("account", account)
	page.RawQuery = query.Encode()
	_, console := c.open(http.StatusOK, http.MethodGet, page.String(), "")
	if console.Fragment != wantFragment || !strings.HasPrefix(console.String(), s.HTTPURL) {
		c.t.Fatalf("the sign-in of %q ended at %s", account, console)
	}
	return c
}

// expectEnd reads a stream, which must end by itself and hold no message.
func (c *cookieClient) expectEnd(stream io.Reader) {
	c.t.Helper()
	if events, err := io.ReadAll(stream); err != nil || strings.Contains(string(events), "event: message") {
		c.t.Errorf("the stream of an ended session went on: %v\n%s", err, events)
	}
}

func TestSignInWithFeishu(t *testing.T) {
	s := prepare(t, withToken(rig.Options{}))
	s.Feishu.RegisterRedirect(s.App, s.HTTPURL+"/auth/callback")
	s.must(s.Configure(rig.Config{"http.public_url": s.HTTPURL, "http.login.feishu": "main", "http.members": []assignment{
		{ID: feishu.OpenID("olga"), Role: "operator"}, {ID: feishu.OpenID("vera"), Role: "viewer"},
	}}))
	s.must(s.Start())
	root := s.operator()
	root.Get("/login").Expect(t, "provider", "feishu", "url", s.HTTPURL+"/auth/login")
	s.ask(1)

	newCookieClient(t).signIn(s, "", "login=declined").expect(s, http.StatusUnauthorized, "/session")
	newCookieClient(t).signIn(s, "mallory", "login=no_role").expect(s, http.StatusUnauthorized, "/session")
	s.awaitLog("a sign-in was refused", feishu.OpenID("mallory"))
	vera := newCookieClient(t).signIn(s, "vera", "")
	vera.expect(s, http.StatusForbidden, "/conversations/1/transcript")
	olga := newCookieClient(t).signIn(s, "olga", "")
	olga.expect(s, http.StatusOK, "/conversations/1/transcript", answer(1))
	root.Get("/audit?limit=1").Expect(t,
		"items.0.action", "transcript.read", "items.0.conversation", "1", "items.0.person", "@member:"+feishu.OpenID("olga"), "items.0.name", "olga")

	s.restart()
	stream, _ := olga.open(http.StatusOK, http.MethodGet, s.HTTPURL+"/api/v1/chats/default.a/events", "")
	s.reload(rig.Config{"http.members": []assignment{{ID: feishu.OpenID("vera"), Role: "operator"}}})
	sayOnWeb(root, "default.a", "m", question(2))
	olga.expectEnd(stream)
	olga.expect(s, http.StatusUnauthorized, "/session")
	vera.expect(s, http.StatusOK, "/conversations/1/transcript")

	departure := s.App.Publish("contact.user.deleted_v3", map[string]any{"object": map[string]string{"open_id": feishu.OpenID("vera")}})
	if !eventually(patience, departure.Acked) {
		t.Fatal("the event was not acknowledged")
	}
	vera.expect(s, http.StatusUnauthorized, "/session")
}

func TestSignInWithOIDCAcrossReplicas(t *testing.T) {
	t.Parallel()
	s := newScene(t, withToken(rig.Options{Config: rig.Config{"store.url": databases.Database(t)}}))
	_, login := oidc.Start(t, s.HTTPURL, map[string]oidc.Account{
		"7f3a": {Name: "王小明", Groups: []string{"staff", "helpdesk"}},
		"90c1": {Name: "Guest", Groups: []string{"staff"}},
	})
	login["http.members"] = []assignment{{ID: "7f3a", Role: "viewer"}, {ID: "helpdesk", Role: "operator", Bots: []string{"web"}}}
	s.must(s.Configure(login))
	s.must(s.Start())
	replica := s.join("key-2")

	newCookieClient(t).signIn(s, "nobody", "login=declined")
	newCookieClient(t).signIn(s, "90c1", "login=no_role")
	wang := newCookieClient(t).signIn(s, "7f3a", "")
	wang.expect(replica, http.StatusOK, "/session", "@member:7f3a", "王小明")
	wang.expect(replica, http.StatusOK, "/usage?bot=main")
	wang.expect(replica, http.StatusForbidden, "/conversations?bot=main")

	otherTab := newCookieClient(t) // it keeps the cookie after the logout
	address, _ := url.Parse(s.HTTPURL)
	otherTab.Jar.SetCookies(address, wang.Jar.Cookies(address))
	stream, _ := otherTab.open(http.StatusOK, http.MethodGet, replica.HTTPURL+"/api/v1/chats/default.a/events", "")
	wang.open(http.StatusNoContent, http.MethodDelete, s.HTTPURL+"/api/v1/session", "")
	sayOnWeb(s.operator(), "default.a", "m", question(1))
	otherTab.expectEnd(stream)
	otherTab.expect(replica, http.StatusUnauthorized, "/session")

	s.reload(rig.Config{"http.login.oidc": nil, "http.members": nil})
	wang.open(http.StatusNotFound, http.MethodGet, s.HTTPURL+"/auth/login", "")
}

func TestTwoDaemonsOnOneHostKeepTheirLogins(t *testing.T) {
	first := start(t, withToken(rig.Options{}))
	second := newScene(t, withToken(rig.Options{}))
	second.must(second.Start())
	browser := newCookieClient(t)
	for _, s := range []*scene{first, second} {
		browser.open(http.StatusNoContent, http.MethodPost, s.HTTPURL+"/api/v1/session", `{"token": "`+operatorToken+`"}`)
	}
	browser.expect(first, http.StatusOK, "/session")
	browser.expect(second, http.StatusOK, "/session")
	browser.open(http.StatusNoContent, http.MethodDelete, second.HTTPURL+"/api/v1/session", "")
	browser.expect(first, http.StatusOK, "/session")
	browser.expect(second, http.StatusUnauthorized, "/session")
}
