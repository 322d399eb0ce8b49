package moderator

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"gatewayd/internal/transcript"
)

func wordFile(t *testing.T, content string) Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "words.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Config{BlockWordsFile: path}
}

func TestWordFileIsReadHoweverItWasSaved(t *testing.T) {
	want := []string{"内部机密", "Project Falcon", "裁员", "#tag"}
	encodings := map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "with a BOM": unicode.UTF8BOM, "GBK": simplifiedchinese.GBK,
		"UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	}
	for name, saved := range encodings {
		for _, text := range []string{
			"内部机密\nProject Falcon\n裁员\n#tag",
			"# 名单, 2026\r\n内部机密　\r\n\r\n \"Project Falcon\",\r\n裁员\t\r\n#tag\r\n",
			"内部机密\rProject Falcon\r-----\r裁员\r#tag\r",
			"内部机密，Project Falcon、裁员|#tag",
		} {
			content, err := saved.NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			got, err := wordFile(t, content).wordsInFile()
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: %q gives %q, %v", name, text, got, err)
			}
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for want, config := range map[string]Config{
		"block_words_file: open":             {BlockWordsFile: filepath.Join(t.TempDir(), "missing")},
		"block_words_file: it is a binary":   wordFile(t, "PK\x03\x04\x00\x00"),
		"block_words_file: the entry that b": wordFile(t, strings.Repeat("机密 ", 100)),
		`block_words: "**" has only spacing`: {BlockWords: []string{"**"}},
		"url: is missing":                    {FailOpen: true},
	} {
		var got string
		config.Validate(func(key, cause, _ string) { got += key + ": " + cause })
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAClearVerdictLetsTextPass(t *testing.T) {
	for body, want := range map[string]transcript.Rule{
		`{"results": [{"flagged": false}]}`:                    "",
		`{"results": [{"flagged": false}, {"flagged": true}]}`: transcript.RuleService,
		`{"results": [{}]}`:                                    transcript.RuleServiceFailed,
		`{"error": "no quota"}`:                                transcript.RuleServiceFailed,
		`<html>Please sign in</html>`:                          transcript.RuleServiceFailed,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		defer server.Close()
		for _, failOpen := range []bool{false, true} {
			m, err := New(Options{
				Config: Config{URL: server.URL, Timeout: time.Minute, FailOpen: failOpen},
				Log:    zap.NewNop(), Metrics: NewMetrics(prometheus.NewRegistry()),
			})
			if err != nil {
				t.Fatal(err)
			}
			if failOpen && want == transcript.RuleServiceFailed {
				want = ""
			}
			var got transcript.Rule
			if record := m.Request(t.Context(), &transcript.User{Text: "Hello"}); record != nil {
				got = record.Rule
			}
			if got != want {
				t.Errorf("%s, with fail_open %v, gives the rule %q, want %q", body, failOpen, got, want)
			}
		}
	}
}
