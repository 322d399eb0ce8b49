package websearch

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// searxSettings has one engine, which searches a fixed table and makes no network call. Its paths are those of Debian's package.
const searxSettings = `
general: {debug: false, instance_name: test}
brand: {}
search: {safe_search: 0, autocomplete: "", default_lang: "", ban_time_on_fail: 5, max_ban_time_on_fail: 120}
server: {bind_address: 127.0.0.1, port: %d, secret_key: only-for-this-test, base_url: false, image_proxy: false, http_protocol_version: "1.0"}
ui: {static_path: /usr/share/python3-searx/static, templates_path: /usr/share/python3-searx/templates, default_theme: oscar, default_locale: ""}
outgoing: {request_timeout: 60, useragent_suffix: ""}
locales: {en: English}
doi_resolvers: {none: "https://doi.example/"}
default_doi_resolver: none
engines:
  - name: table
    engine: sqlite
    shortcut: table
    categories: general
    timeout: 60
    database: ":memory:"
    query_str: >-
      SELECT * FROM (
        SELECT '年假制度' AS title, 'https://hr.example/leave' AS url, '满一年有五天 年假' AS content
        UNION SELECT 'Expenses', 'https://hr.example/expenses', 'Keep your receipts'
      ) WHERE instr(content, :query)
`

// serveSearx runs a real searx until the test ends, and returns its URL.
func serveSearx(t *testing.T) string {
	program := needs.Program(t, "searx-run")
	port := rig.ReservePort(t)
	settings := filepath.Join(t.TempDir(), "settings.yml")
	if err := os.WriteFile(settings, fmt.Appendf(nil, searxSettings, port), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), program)
	server.Env = append(os.Environ(), "SEARX_SETTINGS_PATH="+settings)
	var output []byte
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		output, _ = server.CombinedOutput() // the test's context kills it
	}()
	t.Cleanup(func() { <-running.Done() })
	address := fmt.Sprint("127.0.0.1:", port)
	for outbound.Sleep(running, 50*time.Millisecond) { // it gives no sign when it listens
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
	}
	t.Fatalf("searx did not start:\n%s", output)
	return ""
}

func TestRealSearx(t *testing.T) {
	address := serveSearx(t)
	for query, want := range map[string]string{
		"年假":         "1. 年假制度\n   https://hr.example/leave\n   满一年有五天 年假\n",
		"!!receipts": "1. Expenses\n   https://hr.example/expenses\n   Keep your receipts\n",
		"!table":     "No results.", // as an engine's shortcut it would match every row
		"nothing":    "No results.",
	} {
		if got := searchFor(t, "searxng", address, query); got.Failed || got.Text != want {
			t.Errorf("%s: got %+v, want %q", query, got, want)
		}
	}
}
