package scenarios

import (
	"fmt"
	"net/http"
	"testing"

	"gatewayd/test/oidc"
	"gatewayd/test/rig"
)

func TestAMembersScheduleEndsWithTheirRole(t *testing.T) {
	onBothStores(t, func(t *testing.T, url storeURL) {
		s := prepare(t, withToken(rig.Options{Script: obedient, Config: rig.Config{
			"store.url": url(t), "agents.default.tools": []string{"schedule"}, "schedules.min_interval": "1s",
		}}))
		_, login := oidc.Start(t, s.HTTPURL, map[string]oidc.Account{"7f3a": {Groups: []string{"helpdesk"}}})
		staff := assignment{ID: "staff", Role: "operator"}
		login["http.members"] = []assignment{staff, {ID: "helpdesk", Role: "operator"}}
		s.must(s.Configure(login))
		s.must(s.Start())

		member := newCookieClient(t).signIn(s, "7f3a", "")
		order := `CALL schedule {"action": "create", "prompt": "Report", "every": "1s"}`
		member.open(http.StatusAccepted, http.MethodPost, s.HTTPURL+"/api/v1/chats/default.a/messages", fmt.Sprintf(`{"id": "m", "text": %q}`, order))
		member.open(http.StatusNoContent, http.MethodDelete, s.HTTPURL+"/api/v1/session", "")
		ran := eventually(patience, func() bool {
			fired, _ := s.Metric("gatewayd_schedules_due_total", "outcome=fired")
			return fired >= 1
		})
		if !ran {
			t.Fatal("the schedule did not run while its owner was logged out")
		}

		s.reload(rig.Config{"http.members": []assignment{staff, {ID: "helpdesk", Role: "viewer"}}})
		s.awaitMetric(1, "gatewayd_schedules_due_total", "outcome=paused")
	})
}

func TestDoctorTriesTheOIDCProvider(t *testing.T) {
	s := prepare(t, withToken(rig.Options{Script: passesDoctor}))
	issuer, login := oidc.Start(t, s.HTTPURL, nil)
	login["http.members"] = []assignment{{ID: "staff", Role: "viewer"}}
	s.must(s.Configure(login))
	s.doctor(0, `ok +sign-in +provider.*/auth/callback`)

	settings := map[string]string{"issuer": issuer, "client_id": "gatewayd", "client_secret": "not the secret"}
	s.must(s.Configure(rig.Config{"http.login.oidc": settings}))
	s.doctor(1, `FAIL +sign-in +provider.*invalid_client`)

	settings["issuer"] = issuer + "/"
	s.must(s.Configure(rig.Config{"http.login.oidc": settings}))
	s.doctor(1, `FAIL +sign-in +provider.*did not match`)
}
