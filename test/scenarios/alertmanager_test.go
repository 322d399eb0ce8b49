package scenarios

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

const alertmanagerConfig = `
route: {receiver: chat, group_by: [alertname], group_wait: 0s, group_interval: 1s, repeat_interval: %s}
receivers:
  - name: chat
    webhook_configs:
      - url: %s/hooks/alerts
        http_config: {authorization: {credentials: %s}}
`

// startAlertmanager runs a real Alertmanager that notifies the hook alerts at a base URL. It returns a function that sends it an alert.
func (s *scene) startAlertmanager(baseURL, repeatInterval string) (send func(endsAt time.Time)) {
	program := needs.Program(s.t, "prometheus-alertmanager")
	dir := s.t.TempDir()
	config := filepath.Join(dir, "alertmanager.yml")
	s.must(os.WriteFile(config, fmt.Appendf(nil, alertmanagerConfig, repeatInterval, baseURL, hookToken), 0o600))
	address := fmt.Sprint("127.0.0.1:", rig.ReservePort(s.t))

	cmd := exec.CommandContext(s.t.Context(), program,
		"--config.file", config, "--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address=")
	cmd.Stderr = s.t.Output()
	s.must(cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it

	startsAt := time.Now().Add(-time.Hour)
	return func(endsAt time.Time) {
		alert := fmt.Sprintf(`[{"labels":{"alertname":"DiskFull","instance":"db1"},"annotations":{"summary":"磁盘已满"},"startsAt":%q,"endsAt":%q}]`,
			startsAt.Format(time.RFC3339), endsAt.Format(time.RFC3339))
		accepted := eventually(patience, func() bool {
			response, err := http.Post("http://"+address+"/api/v2/alerts", "application/json", strings.NewReader(alert))
			if err != nil {
				return false
			}
			response.Body.Close()
			return response.StatusCode == http.StatusOK
		})
		if !accepted {
			s.t.Fatal("Alertmanager did not take the alert")
		}
	}
}

func TestAlertmanagersRetryIsShownOnce(t *testing.T) {
	s := prepare(t, rig.Options{})
	s.addHook("alerts", s.dm, rig.Config{"format": "alertmanager"})
	s.must(s.Start())
	gateway, err := url.Parse(s.HTTPURL)
	s.must(err)
	var answers atomic.Int32
	losesFirstAnswer := httputil.NewSingleHostReverseProxy(gateway)
	losesFirstAnswer.ModifyResponse = func(response *http.Response) error {
		if answers.Add(1) == 1 {
			response.StatusCode = http.StatusBadGateway
		}
		return nil
	}
	proxy := httptest.NewServer(losesFirstAnswer)
	t.Cleanup(proxy.Close)

	send := s.startAlertmanager(proxy.URL, "1h")
	send(time.Now().Add(time.Hour))
	s.awaitMetric(1, "gatewayd_hook_deliveries_total", "outcome=duplicate")
	send(time.Now().Add(-time.Second))
	s.awaitTimesShown(s.dm, "Resolved", 1)
	s.timesShown("Firing", 1)
	for _, text := range []string{"DiskFull", "instance=db1", "磁盘已满"} {
		s.timesShown(text, 2)
	}
}

func TestAlertmanagersRepeatIsShownAgain(t *testing.T) {
	s := prepare(t, rig.Options{})
	s.addHook("alerts", s.dm, rig.Config{"format": "alertmanager", "retry_window": "1s"})
	s.must(s.Start())
	send := s.startAlertmanager(s.HTTPURL, "2s")
	send(time.Now().Add(time.Hour))
	if !s.dm.Wait(patience, func(messages []feishu.Message) bool { return strings.Count(botText(messages), "Firing") >= 2 }) {
		s.fail(s.dm, "the alert was not repeated")
	}
}
