package account

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/test/feishu"
)

func startFlow(t *testing.T) (server *feishu.Server, f Flow, link string, a connections.Attempt) {
	t.Parallel()
	server, err := feishu.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	app := server.AddApp("cli_1", "secret")
	f = NewFlow(api.App{ID: app.ID, Secret: app.Secret, OpenURL: server.URL, AccountsURL: server.URL}, nil)
	progress, err := f.Prepare(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	return server, f, progress.URL, connections.Attempt{Person: connections.Person{ID: feishu.OpenID("alice")}, FlowState: progress.FlowState}
}

func TestOnlyTheRequestersConsentCounts(t *testing.T) {
	for user, want := range map[string]string{"alice": "", "mallory": connections.WrongAccount, "": connections.Declined} {
		t.Run(user, func(t *testing.T) {
			server, f, link, attempt := startFlow(t)
			if progress, err := f.Observe(t.Context(), attempt); err != nil || progress.Grant != nil || progress.PollAfter != time.Second {
				t.Fatalf("before any answer: %+v, %v", progress, err)
			}
			if err := server.Authorise(link, user); err != nil {
				t.Fatal(err)
			}
			progress, err := f.Observe(t.Context(), attempt)
			if failure, _ := errors.AsType[connections.Failure](err); failure.Reason != want || (progress.Grant != nil) != (want == "") {
				t.Errorf("%+v, %v", progress, err)
			}
		})
	}
}

func TestOnlyAnInvalidRefreshTokenLapses(t *testing.T) {
	server, f, link, attempt := startFlow(t)
	if err := server.Authorise(link, "alice"); err != nil {
		t.Fatal(err)
	}
	progress, err := f.Observe(t.Context(), attempt)
	if err != nil {
		t.Fatal(err)
	}
	for _, fault := range []feishu.Fault{{Kind: feishu.ServerError}, {Kind: feishu.RateLimited}, {Kind: feishu.Refused, Code: 20050}} {
		fault.Times = 1
		server.Inject(fault)
		if _, err := f.Refresh(t.Context(), *progress.Grant); err == nil || errors.Is(err, connections.ErrLapsed) {
			t.Errorf("under %+v: %v", fault, err)
		}
	}
	for _, want := range []error{nil, connections.ErrLapsed} {
		if _, err := f.Refresh(t.Context(), *progress.Grant); !errors.Is(err, want) {
			t.Errorf("Refresh: %v, want %v", err, want)
		}
	}
}

func TestSlowDownIsStoredForLaterPolls(t *testing.T) {
	progress, err := pollState{IntervalSeconds: 5}.afterRefusal(api.OAuthError{Name: "slow_down"})
	if err != nil || progress.PollAfter != 10*time.Second || !strings.Contains(string(progress.FlowState), `"interval":10`) {
		t.Errorf("%+v, %v", progress, err)
	}
}
