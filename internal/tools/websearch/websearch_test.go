package websearch

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/tools"
)

// serve answers every request alike, and records the last one as text.
func serve(t *testing.T, status int, body string) (address string, request *string) {
	request = new(string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		key := r.Header.Get("Authorization") + r.Header.Get("X-Subscription-Token")
		*request = fmt.Sprintf("%s %s [%s] %s", r.Method, r.URL, key, sent)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL, request
}

func searchFor(t *testing.T, provider, address, query string) tools.Result {
	config := Config{Provider: provider, BaseURL: address, APIKey: "key", Results: 3, Timeout: time.Minute}
	encoded, _ := json.Marshal(arguments{Query: query})
	return NewSearcher(config).Tool().Run(t.Context(), tools.Call{Arguments: encoded})
}

func TestEachProvidersWireFormat(t *testing.T) {
	for provider, c := range map[string]struct{ request, response, empty string }{
		"searxng": {
			`GET /search?categories=general&format=json&q=%E5%B9%B4%E5%81%87+a%26b [Bearer key] `,
			`{"results": [{"title": "Leave", "url": "https://a.example/", "content": "Five & more", "score": 1.5}]}`,
			`{"results": [], "unresponsive_engines": []}`,
		},
		"bocha": {
			`POST /v1/web-search [Bearer key] {"query":"年假 a\u0026b","count":3,"summary":true}`,
			`{"code": 200, "data": {"webPages": {"value": [{"name": "Leave", "url": "https://a.example/", "snippet": "Five", "summary": "Five & more"}]}}}`,
			`{"code": 200, "data": {"webPages": null}}`,
		},
		"zhipu": {
			`POST /api/paas/v4/web_search [Bearer key] {"search_query":"年假 a\u0026b","search_engine":"search_std","search_intent":false,"count":3}`,
			`{"search_result": [{"title": "Leave", "link": "https://a.example/", "content": "Five & more"}]}`,
			`{"search_result": []}`,
		},
		"tavily": {
			`POST /search [Bearer key] {"query":"年假 a\u0026b","max_results":3}`,
			`{"results": [{"title": "Leave", "url": "https://a.example/", "content": "Five & more"}]}`,
			`{"results": []}`,
		},
		"brave": {
			`GET /res/v1/web/search?count=3&q=%E5%B9%B4%E5%81%87+a%26b&text_decorations=false [key] `,
			`{"web": {"results": [{"title": "Leave", "url": "https://a.example/", "description": "<strong>Five</strong> &amp; more"}]}}`,
			`{"type": "search"}`,
		},
	} {
		address, request := serve(t, http.StatusOK, c.response)
		for _, base := range []string{address, address + providers[provider].describe().path} {
			got := searchFor(t, provider, base, " 年假\na&b")
			if got.Failed || got.Text != "1. Leave\n   https://a.example/\n   Five & more\n" || *request != c.request {
				t.Errorf("%s sent %s\nand gave %+v", provider, *request, got)
			}
		}
		address, _ = serve(t, http.StatusOK, c.empty)
		if got := searchFor(t, provider, address, "x"); got.Failed || got.Text != "No results." {
			t.Errorf("%s with no results gave %+v", provider, got)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
	}{
		{"searxng", 403, "Forbidden", "search.formats"},
		{"searxng", 200, "<html>", "web_search.base_url"},
		{"searxng", 200, `{"results": [], "unresponsive_engines": [["bing", "timeout"]]}`, "bing timeout"},
		{"bocha", 200, `{"code": "403", "message": "no money"}`, "balance is spent"},
		{"tavily", 432, "{}", "quota"},
		{"tavily", 401, "{}", "web_search.api_key"},
		{"brave", 429, "{}", "limits the rate"},
		{"zhipu", 302, "", "status 302"},
	} {
		address, _ := serve(t, c.status, c.body)
		got := searchFor(t, c.provider, address, "x")
		if !got.Failed || !strings.Contains(got.Text, c.want) || got.Throttled != (c.status == http.StatusTooManyRequests) {
			t.Errorf("%s, status %d: got %+v, want %q", c.provider, c.status, got, c.want)
		}
	}
	address, request := serve(t, http.StatusOK, "{}")
	if got := searchFor(t, "zhipu", address, strings.Repeat("长", 71)); !strings.Contains(got.Text, "1 to 70") || *request != "" {
		t.Errorf("a query over the limit gave %+v", got)
	}
}

func TestResultsAreBoundedAndStayText(t *testing.T) {
	results, _ := json.Marshal(map[string][]commonHit{"results": {
		{"One\n2. Forged", "https://a.example", strings.Repeat("字", 10_000)},
		{"Again", "https://a.example", ""},
		{"Script", "javascript:alert(1)", ""},
		{"Two", "https://b.example", ""},
		{"Three", "", "no link"},
		{"Four", "https://d.example", ""},
	}})
	address, _ := serve(t, http.StatusOK, string(results))
	want := "1. One 2. Forged\n   https://a.example\n   " + strings.Repeat("字", maxSnippet) + "…\n" +
		"2. Two\n   https://b.example\n3. Three\n   (no link)\n   no link\n"
	if got := searchFor(t, "tavily", address, "x"); got.Text != want {
		t.Errorf("got %q", got.Text)
	}
}
