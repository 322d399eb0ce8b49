package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHealthcheck(t *testing.T) {
	notReady := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			http.Error(w, "bot main: not connected", http.StatusServiceUnavailable)
		}
	}))
	defer notReady.Close()
	aborting := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer aborting.Close()
	_, port, _ := net.SplitHostPort(notReady.Listener.Addr().String())
	file := "models: {main: {base_url: 'http://llm.example', name: chat}}\nhttp: {listen: '0.0.0.0:" + port + "'}"

	for name, c := range map[string]struct {
		file, variable, args string
		status               int
		says                 string
	}{
		"alive":        {file, "", "healthcheck", exitDone, "ok"},
		"not ready":    {file, "", "healthcheck --ready", exitFailed, "bot main: not connected"},
		"no answer":    {file, aborting.Listener.Addr().String(), "healthcheck", exitFailed, "no answer from " + aborting.URL},
		"faulty file":  {"not: [yaml", ":" + port, "healthcheck", exitDone, "ok"},
		"own listener": {strings.Replace(file, "listen", "ops_listen", 1), aborting.Listener.Addr().String(), "healthcheck", exitDone, "ok"},
		"no port":      {file, "nonsense", "healthcheck", exitUsage, "missing port"},
	} {
		t.Run(name, func(t *testing.T) {
			chdirToConfig(t, c.file)
			t.Setenv("GATEWAYD_HTTP_LISTEN", c.variable)
			status, stdout, stderr := runCommand(t, strings.Fields(c.args)...)
			if status != c.status || !strings.Contains(stdout+stderr, c.says) {
				t.Errorf("status %d and %q, want %d and %q", status, stdout+stderr, c.status, c.says)
			}
		})
	}
}
