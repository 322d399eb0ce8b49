package webfetch

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/tools"
)

// site is a loopback server, and a config that allows it alone.
type site struct {
	*testing.T
	url    string
	config Config
}

func serve(t *testing.T, handler http.HandlerFunc) site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return site{t, server.URL, Config{AllowHosts: []string{server.Listener.Addr().String()}, Timeout: time.Minute, MaxBytes: 5 << 20}}
}

func page(t *testing.T, contentType, body string) site {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	})
}

func (s site) fetch(url string) tools.Result {
	encoded, _ := json.Marshal(arguments{url})
	return New(s.config).Run(s.Context(), tools.Call{Arguments: encoded})
}

func (s site) wantText(url, want string) {
	s.Helper()
	if got := s.fetch(url); got.Failed || got.Text != want {
		s.Errorf("got %q, want %q", got.Text, want)
	}
}

func (s site) wantFailure(url, cause string) {
	s.Helper()
	if got := s.fetch(url); !got.Failed || got.Throttled || !strings.Contains(got.Text, cause) {
		s.Errorf("%.80s: got %+v, want a failure with %q", url, got, cause)
	}
}

func TestPageBecomesMarkdown(t *testing.T) {
	s := page(t, "text/html", `<!doctype html><title> The
		title </title><style>p{}</style><nav>Menu</nav><h1>News</h1><script>run()</script><p hidden>Unseen</p>
		<p>See <!-- note --><a href="../b?x=1">snake_case</a><img src="data:image/png;base64,AAAA"></p>
		<ul><li>one<li>two</ul>
		<table><tr><th>Name<th>Price<tr><td colspan=999999999>Tea<td><p>3</p><p>each</p></table><pre>a  b</pre>`)
	s.wantText(s.url+"/a/page", "Title: The title\n\n# News\n\nSee [snake_case]("+s.url+"/b?x=1)\n\n- one\n- two\n\n"+
		"| Name | Price |\n| Tea | 3 each |\n\n```\na  b\n```")
}

func TestLayoutTableKeepsItsStructure(t *testing.T) {
	s := page(t, "text/html", "<table><tr><td><h1>Guide</h1><ul><li>one</ul><ul><li>two</ul><td><pre>a\n b</pre></table>")
	s.wantText(s.url, "# Guide\n\n- one\n\n- two\n\n```\na\n b\n```")
}

func TestTypesAndCharsets(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=GBK", "<p>\xC4\xE3\xBA\xC3", "你好"},
		{"text/html", `<meta charset="big5"><p>` + "\xA7\x41\xA6\x6E", "你好"},
		{"text/html", padding + "你好", "你好"},
		{"text/html", padding + "\xC4\xE3\xBA\xC3", "[The page is not Unicode, and was assumed to be GB18030 (GBK).]\n\n你好"},
		{"", "<html><b>你好</b>", "**你好**"},
		{"text/plain", "\xFF\xFE\x60\x4Fa\x00", "你a"},
		{"application/json", "\xEF\xBB\xBF" + `{"a": "<b>"}`, `{"a": "<b>"}`},
		{"text/html", "<script>run()</script>", "[The page has no text. It may need scripts to show any.]"},
	} {
		s := page(t, c.contentType, c.body)
		s.wantText(s.url, c.want)
	}
	for _, s := range []site{page(t, "image/png", "\x89PNG\x00"), page(t, "application/pdf; charset=utf-8", "%PDF-1.7")} {
		s.wantFailure(s.url, "not text")
	}
}

func TestPrivateAddressesAreNeverReached(t *testing.T) {
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	s := serve(t, http.RedirectHandler(private.url, http.StatusFound).ServeHTTP)
	s.wantFailure(private.url, "web_fetch.allow_hosts")
	s.wantFailure(s.url, "web_fetch.allow_hosts")
	s.wantFailure(strings.Replace(private.url, "127.0.0.1", "[::ffff:127.0.0.1]", 1), "web_fetch.allow_hosts")
}

func TestURLsAndRedirects(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to, ok := map[string]string{"/old": "/new?q=moved", "/loop": "/loop", "/file": "file:///none"}[r.URL.Path]; ok {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, r.FormValue("q")+r.Referer())
	})
	s.wantText(" "+s.url+"/?q=你好 a%26b\n", "你好 a&b")
	s.wantText(s.url+"/old", "[Redirected to "+s.url+"/new?q=moved]\n\nmoved")
	s.wantFailure(s.url+"/loop", "more than 10 times")
	s.wantFailure(s.url+"/"+strings.Repeat("a", maxURL), "at most")
	for _, url := range []string{s.url + "/file", "file:///none", "/path", ""} {
		s.wantFailure(url, "only a full http")
	}
}

func TestStatuses(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		http.Error(w, "no such order", http.StatusNotFound)
	})
	s.wantFailure(s.url, "status 404.\n\nno such order")
	if got := s.fetch(s.url + "/busy"); !got.Throttled || !strings.Contains(got.Text, "Retry-After: 7") {
		t.Errorf("got %+v", got)
	}
}

func TestSizeIsCountedAfterDecompression(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, strings.Repeat("a", 100_000))
		zipped.Close()
	})
	s.config.MaxBytes = 1024
	s.wantText(s.url, strings.Repeat("a", 1024)+"\n\n[Only the first 1024 bytes were read (web_fetch.max_bytes).]")
}

func TestBodyThatNeverEnds(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	s.config.Timeout = 50 * time.Millisecond
	s.wantFailure(s.url, "web_fetch.timeout")
}

func TestSmallPagesCannotDescribeVastTexts(t *testing.T) {
	for name, body := range map[string]string{
		"indents": strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>a", 20_000),
		"links":   `<base href="/` + strings.Repeat("a", 100_000) + `/">` + strings.Repeat(`<a href="b">c</a>`, 1000),
	} {
		s := page(t, "text/html", body)
		if got := s.fetch(s.url); got.Failed || len(got.Text) > 5<<20 {
			t.Errorf("%s: got %d bytes: %.100q", name, len(got.Text), got.Text)
		}
	}
}
