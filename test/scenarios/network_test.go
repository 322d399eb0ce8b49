package scenarios

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/platforms/feishu/registration/registrationtest"
	"gatewayd/test/model"
	"gatewayd/test/oauth"
	"gatewayd/test/platform"
	"gatewayd/test/proxy"
	"gatewayd/test/rig"
)

// behindProxy points the gateway at Feishu and the model by names that only a new proxy knows.
func (s *scene) behindProxy(scheme string) *proxy.Proxy {
	p := proxy.Start(s.t, scheme)
	s.must(s.Configure(rig.Config{
		"bots.main.domain":     p.Publish("feishu", s.Feishu.URL),
		"models.main.base_url": p.Publish("model", s.Model.URL),
	}))
	return p
}

// nameInDotenv leaves .env as the only place that names the proxy and its CA.
func (s *scene) nameInDotenv(p *proxy.Proxy) {
	dotenv := fmt.Sprintf("HTTPS_PROXY=%s\nSSL_CERT_FILE=%s\n", p.URL, p.CAFile)
	s.must(os.WriteFile(filepath.Join(s.Dir, ".env"), []byte(dotenv), 0o600))
}

func (s *scene) expectProxied(p *proxy.Proxy, prefixes ...string) {
	s.t.Helper()
	seen := "\n" + strings.Join(p.Seen(), "\n")
	for _, prefix := range prefixes {
		if !strings.Contains(seen, "\n"+prefix) {
			s.t.Errorf("the proxy saw no request for %s among%s", prefix, seen)
		}
	}
}

func TestEveryClientGoesThroughATLSProxy(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient})
	p := s.behindProxy("https")
	s.nameInDotenv(p)
	servers := httptest.NewServer(answering("stock", "17 in stock"))
	t.Cleanup(servers.Close)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the page's words") }))
	t.Cleanup(page.Close)
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results": [{"title": "A found page", "url": "https://news.example"}]}`)
	}))
	t.Cleanup(search.Close)
	provider := oauth.Start(model.MCPHandler())
	t.Cleanup(provider.Close)
	p.Publish("login", provider.Issuer)
	s.must(s.Configure(rig.Config{
		"http.public_url":           s.HTTPURL,
		"mcp_servers.warehouse.url": p.Publish("warehouse", servers.URL),
		"mcp_servers.tickets.url":   p.Publish("tickets", provider.Resource),
		"mcp_servers.tickets.auth":  "oauth",
		"mcp_servers.docs.url":      "https://warehouse." + proxy.Domain,
		"mcp_servers.docs.auth":     "feishu",
		"web_fetch.allow_hosts":     []string{proxy.PublicAddress},
		"web_search.provider":       "searxng",
		"web_search.base_url":       p.Publish("search", search.URL),
		"agents.default.mcp":        []string{"warehouse", "tickets", "docs"},
		"agents.default.tools":      []string{"web_fetch", "web_search", "manage_connections"},
	}))
	var others []platform.Platform
	for _, name := range []string{"slack", "telegram"} {
		other := s.addBotOn(name)
		s.must(s.Configure(rig.Config{"bots." + name + ".domain": p.Publish(name, other.Settings()["domain"])}))
		others = append(others, other)
	}
	s.must(s.Start())
	s.awaitStatus("/readyz", http.StatusOK)

	for _, other := range others {
		chat := other.Direct("alice")
		chat.Post(platform.Draft{Text: question(1)})
		s.awaitShown(chat, answer(1))
	}
	s.order(s.dm, "alice", "warehouse__stock", `{}`).result("17 in stock")
	s.order(s.dm, "alice", "web_fetch", `{"url": "`+p.PublishAs(proxy.PublicAddress, page.URL)+`"}`).result("the page's words")
	s.order(s.dm, "alice", "web_fetch", `{"url": "`+page.URL+`"}`).result("not public")
	s.order(s.dm, "alice", "web_search", `{"query": "news"}`).result("A found page")
	for _, server := range []string{"tickets", "docs"} {
		request := s.manage("connect", server)
		if link := request.card("Connect").link(); !strings.Contains(link, proxy.Domain) {
			t.Errorf("the link for %s did not come through the proxy: %s", server, link)
		}
		request.card("Skip").click("alice", "Skip", "Skipped")
		request.result(server)
	}
	s.expectProxied(p, "feishu.corp.test/ws", "slack.corp.test/link", "telegram.corp.test/bot", "model.corp.test/v1", "login.corp.test/")
	if strings.Contains(s.Log(), "word-of-the-proxy") {
		t.Error("the log shows the proxy's password")
	}
}

func TestSOCKSProxyInTheConfiguration(t *testing.T) {
	s := prepare(t, rig.Options{})
	p := s.behindProxy("socks5h")
	s.must(s.Configure(rig.Config{"network.proxy": p.URL, "network.ca_file": p.CAFile}))
	s.must(s.Start())
	s.ask(1)
	s.expectProxied(p, "feishu.corp.test/ws")
	if shown := s.succeed("check", "--json"); strings.Contains(shown, "word-of-the-proxy") {
		t.Errorf("check shows the proxy's password:\n%s", shown)
	}
}

func TestDoctorNamesAnUnknownCA(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor})
	p := s.behindProxy("http")
	server := httptest.NewServer(answering("stock", "17 in stock"))
	t.Cleanup(server.Close)
	s.must(s.Configure(rig.Config{"network.proxy": p.URL, "mcp_servers.warehouse.url": p.Publish("warehouse", server.URL)}))
	s.doctor(1, `FAIL +bot main .*network\.ca_file`, `FAIL +model main .*network\.ca_file`, `FAIL +mcp warehouse .*network\.ca_file`)

	s.must(s.Configure(rig.Config{"network.ca_file": p.CAFile}))
	s.doctor(0, `ok +network +proxy`)
}

func TestSetupUsesTheProxyOfDotenv(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor})
	p := s.behindProxy("https")
	s.nameInDotenv(p)
	accounts := registrationtest.Start(t, 60, registrationtest.Confirm(s.App.ID, s.App.Secret, "ou_owner", "feishu"))
	s.Env["OPENAI_API_KEY"] = "key-1"
	result, err := s.Run(patience, "setup", "--base-url", "https://model.corp.test/v1", "--model", "test-model",
		"--domain", "https://feishu.corp.test", "--accounts-url", p.Publish("accounts", accounts.URL))
	if err != nil || result.Status != 0 {
		t.Fatalf("setup: %+v, %v", result, err)
	}
	s.expectProxied(p, "accounts.corp.test/", "model.corp.test/v1")
}
