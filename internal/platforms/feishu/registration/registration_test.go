package registration

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/larksuite/oapi-sdk-go/v3/scene/registration"

	"gatewayd/internal/platforms/feishu"
	accounts "gatewayd/internal/platforms/feishu/registration/registrationtest"
)

// recorder records what Register tells the person at the terminal.
type recorder struct {
	link       string
	life       time.Duration
	pollErrors []error
}

func (w *recorder) register(ctx context.Context, accountsURL string) (App, error) {
	return Register(ctx, Options{
		AccountsURL: accountsURL,
		ShowLink:    func(link string, life time.Duration) { w.link, w.life = link, life },
		OnPollError: func(err error) { w.pollErrors = append(w.pollErrors, err) },
	})
}

func TestTheLinkAsksForWhatTheAdapterNeeds(t *testing.T) {
	var w recorder
	original := http.DefaultClient
	app, err := w.register(t.Context(), accounts.Start(t, 3600, accounts.Confirm("cli_1", "secret", "ou_1", "feishu")).URL)
	if want := (App{"cli_1", "secret", "feishu", "ou_1"}); err != nil || app != want || w.life != time.Hour {
		t.Fatalf("got %+v, %v and a link that lasts %s", app, err, w.life)
	}
	if http.DefaultClient != original {
		t.Error("the default client was not restored")
	}
	addons := addonsIn(t, w.link)
	if !slices.Equal(addons.Scopes.Tenant, tenantScopes) || !slices.Equal(addons.Events.Items.Tenant, feishu.Events()) ||
		!slices.Equal(addons.Callbacks.Items, feishu.Callbacks()) || !strings.Contains(w.link, "createOnly=true") {
		t.Errorf("%s asks for %+v", w.link, addons)
	}
	if addons.Preset == nil || *addons.Preset || !slices.Equal(addons.Scopes.User, []string{"offline_access"}) {
		t.Errorf("the app would get the platform's template, or no refresh tokens: %+v", addons)
	}
}

var tenantScopes = append(feishu.Scopes(),
	"contact:contact.base:readonly", "contact:user.department:readonly", "contact:department.base:readonly")

func TestLarkGetsThePageThatItsClientsOpen(t *testing.T) {
	var shown string
	_, err := Register(t.Context(), Options{
		AccountsURL: accounts.Start(t, 600, accounts.Confirm("cli_1", "secret", "ou_1", "lark")).URL,
		Lark:        true,
		ShowLink:    func(link string, _ time.Duration) { shown = link },
	})
	if err != nil || !strings.Contains(shown, "/page/cli?") || !strings.Contains(shown, "user_code=ABCD-EFGH") {
		t.Fatalf("showed %s: %v", shown, err)
	}
	if got := addonsIn(t, shown).Scopes.Tenant; !slices.Equal(got, tenantScopes) {
		t.Errorf("the link asks for %q", got)
	}
	if got := larkLink("https://open.feishu.cn/page/launcher?user_code=A"); got != "https://open.larksuite.com/page/cli?user_code=A" {
		t.Errorf("the public link becomes %s", got)
	}
}

func TestToolsAddTheirScopesAndTheEventOfALeaver(t *testing.T) {
	var shown string
	_, err := Register(t.Context(), Options{
		AccountsURL: accounts.Start(t, 3600, accounts.Confirm("cli_1", "secret", "ou_1", "feishu")).URL,
		UserScopes:  []string{"task:task:read"},
		ShowLink:    func(link string, _ time.Duration) { shown = link },
	})
	if err != nil {
		t.Fatal(err)
	}
	addons := addonsIn(t, shown)
	if !slices.Equal(addons.Scopes.User, []string{"offline_access", "task:task:read"}) ||
		!slices.Contains(addons.Scopes.Tenant, "contact:contact.base:readonly") || !slices.Contains(addons.Events.Items.Tenant, feishu.EventDeparture) {
		t.Errorf("the link asks for %+v", addons)
	}
}

func addonsIn(t *testing.T, link string) (addons sdk.AppAddons) {
	t.Helper()
	u, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	packed, err := base64.RawURLEncoding.DecodeString(u.Query().Get("addons"))
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(unpacked).Decode(&addons); err != nil {
		t.Fatal(err)
	}
	return addons
}

func TestALarkTenantIsRememberedAfterSwitchingHosts(t *testing.T) {
	server := accounts.Start(t, 600, accounts.Confirm("", "", "", "lark"), accounts.Confirm("cli_1", "secret", "ou_1", ""))
	if app, err := new(recorder).register(t.Context(), server.URL); err != nil || app.Domain != "lark" || app.ID != "cli_1" {
		t.Errorf("got %+v, %v", app, err)
	}
}

func TestPollingOutlastsFailures(t *testing.T) {
	var w recorder
	server := accounts.Start(t, 600,
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"server_error"}`, http.StatusBadGateway)
		},
		accounts.Refuse("authorization_pending"),
		func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "<h1>Sign in to the Wi-Fi</h1>")
		},
		accounts.Confirm("cli_1", "secret", "ou_1", "feishu"))
	if app, err := w.register(t.Context(), server.URL); err != nil || app.Secret != "secret" || len(w.pollErrors) != 2 {
		t.Errorf("got %+v, %v and the poll errors %v; want the app, and an error for each of two outages", app, err, w.pollErrors)
	}
}

func TestRegistrationsThatFail(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for name, c := range map[string]struct{ url, says string }{
		"declined":              {accounts.Start(t, 600, accounts.Refuse("access_denied")).URL, ErrDenied.Error()},
		"expired at the server": {accounts.Start(t, 600, accounts.Refuse("expired_token")).URL, ErrExpired.Error()},
		"expired amid a poll":   {accounts.Start(t, 1, hang).URL, ErrExpired.Error()},
		"refused":               {accounts.Start(t, 600, accounts.Refuse("invalid_grant")).URL, "invalid_grant"},
		"no accounts server":    {accounts.Start(t, 600).URL + "/elsewhere", "HTTP 404"},
	} {
		var w recorder
		if _, err := w.register(t.Context(), c.url); err == nil || !strings.Contains(err.Error(), c.says) || w.pollErrors != nil {
			t.Errorf("%s: got %v and the poll errors %v; want %q", name, err, w.pollErrors, c.says)
		}
	}
}

func TestCancellingEndsThePolling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := accounts.Start(t, 600, func(http.ResponseWriter, *http.Request) { cancel() })
	if _, err := new(recorder).register(ctx, server.URL); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
