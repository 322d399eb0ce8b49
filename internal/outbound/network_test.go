package outbound

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"gatewayd/test/proxy"
)

func use(t *testing.T, c Config, variables map[string]string) *Network {
	n := NewNetwork(c, func(name string) string { return variables[name] })
	Use(n)
	t.Cleanup(func() { Use(nil) })
	return n
}

// greeter says hello, in a response or in a WebSocket message.
func greeter(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !websocket.IsWebSocketUpgrade(r) {
			_, _ = io.WriteString(w, "hello")
			return
		}
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err == nil {
			_ = conn.WriteMessage(websocket.TextMessage, []byte("hello"))
			conn.Close()
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// greeting reads the greeter at an http, https, ws or wss address.
func greeting(t *testing.T, address string) (text, fix string, err error) {
	ctx, advisor := WithAdvisor(t.Context())
	if strings.HasPrefix(address, "ws") {
		conn, _, err := NewWebSocketDialer().DialContext(ctx, address, nil) //nolint:bodyclose // the library has closed it
		if err != nil {
			return "", "", err
		}
		defer conn.Close()
		_, message, err := conn.ReadMessage()
		return string(message), "", err
	}
	client := NewHTTPClient(1)
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return "", advisor.Fix(), err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), advisor.Fix(), err
}

func TestEveryKindOfProxyCarriesEveryKindOfCall(t *testing.T) {
	for _, scheme := range []string{"http", "https", "socks5", "socks5h"} {
		p := proxy.Start(t, scheme)
		p.Publish("greeter", greeter(t))
		use(t, Config{Proxy: p.URL, CAFile: p.CAFile}, nil)
		for _, call := range []string{"http", "https", "ws", "wss"} {
			text, _, err := greeting(t, call+"://greeter."+proxy.Domain)
			if text != "hello" || err != nil {
				t.Errorf("%s through a %s proxy gave %q, %v", call, scheme, text, err)
			}
		}
	}
}

func TestFailuresNameTheirCauseAndFix(t *testing.T) {
	p := proxy.Start(t, "http")
	p.Publish("greeter", greeter(t))
	anonymous := "http://" + p.URL[strings.LastIndex(p.URL, "@")+1:]
	for name, c := range map[string]struct {
		config           Config
		host, cause, fix string
	}{
		"an unknown CA":  {Config{Proxy: p.URL}, "greeter", "unknown authority", "network.ca_file"},
		"no password":    {Config{Proxy: anonymous, CAFile: p.CAFile}, "greeter", "407", "user and password"},
		"a refused host": {Config{Proxy: p.URL, CAFile: p.CAFile}, "other", "403", "allow other.corp.test:443"},
	} {
		use(t, c.config, nil)
		for _, call := range []string{"https", "wss"} {
			_, fix, err := greeting(t, call+"://"+c.host+"."+proxy.Domain)
			if err == nil || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "word-of-the") {
				t.Errorf("%s, %s: the error is %v, want %q and no password", name, call, err, c.cause)
			}
			if call == "https" && !strings.Contains(fix, c.fix) {
				t.Errorf("%s: the advice is %q, want %q", name, fix, c.fix)
			}
		}
	}
}

func TestSettingsOutrankVariables(t *testing.T) {
	variables := map[string]string{"https_proxy": "secure.test:1", "HTTP_PROXY": "http://plain.test:2", "NO_PROXY": ".direct.test"}
	for _, c := range []struct {
		config        Config
		address, want string
	}{
		{Config{}, "https://a.test", "http://secure.test:1"},
		{Config{}, "http://a.test", "http://plain.test:2"},
		{Config{}, "https://a.direct.test", ""},
		{Config{}, "https://127.0.0.1:1", ""},
		{Config{Proxy: "socks5h://own.test:3"}, "http://a.test", "socks5h://own.test:3"},
		{Config{Proxy: "socks5h://own.test:3"}, "https://a.direct.test", ""},
		{Config{NoProxy: []string{"a.test", "10.0.0.0/8"}}, "https://10.1.2.3", ""},
		{Config{NoProxy: []string{"b.test"}}, "https://a.direct.test", "http://secure.test:1"},
	} {
		target, _ := url.Parse(c.address)
		chosen, err := use(t, c.config, variables).proxyFor(target)
		if err != nil || (chosen == nil) != (c.want == "") || (chosen != nil && chosen.String() != c.want) {
			t.Errorf("with %+v, %s goes through %v (%v), want %q", c.config, c.address, chosen, err, c.want)
		}
	}
}

func TestCAFileAsWindowsSavesIt(t *testing.T) {
	p := proxy.Start(t, "https")
	address := p.Publish("greeter", greeter(t))
	content, err := os.ReadFile(p.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "ca.cer")
	if err := os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(string(content), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"SSL_CERT_FILE": file, "SSL_CERT_DIR": dir} {
		use(t, Config{}, map[string]string{"HTTPS_PROXY": p.URL, name: value})
		if text, _, err := greeting(t, address); text != "hello" {
			t.Errorf("with %s: %q, %v", name, text, err)
		}
	}
}

func TestBadSettingsAreFaultsAndBadVariablesAreWarnings(t *testing.T) {
	const password = "never-shown"
	for _, c := range []Config{
		{Proxy: "ftp://u:" + password + "@proxy.test"},
		{Proxy: "u:" + password + "@proxy.test:3128"},
		{Proxy: "http://u:1/" + password + "@proxy.test"},
		{CAFile: "network_test.go"},
		{CAFile: "missing.pem"},
	} {
		var faults []string
		c.Validate(func(key, cause, _ string) { faults = append(faults, key+": "+cause) })
		if len(faults) != 1 || strings.Contains(faults[0], password) {
			t.Errorf("%+v has the faults %q, want one without the password", c, faults)
		}
	}
	n := use(t, Config{}, map[string]string{"HTTPS_PROXY": "ftp://proxy.test", "SSL_CERT_FILE": "missing.pem"})
	if len(n.Warnings) != 2 || len(n.Proxies) != 0 {
		t.Errorf("the warnings are %q and the proxies %v", n.Warnings, n.Proxies)
	}
}
