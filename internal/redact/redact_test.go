package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"gatewayd/internal/redact"
)

const awkward = `p@ss "w/rd"+<&>?~密`

func TestString(t *testing.T) {
	r := redact.New("sk-12345678", " sk-12345678-long\n", "5678-overlap", "short", "")
	for text, want := range map[string]string{
		"":                        "",
		"short and sk-1234567":    "short and sk-1234567",
		"a sk-12345678 b":         "a [redacted] b",
		"sk-12345678-long":        "[redacted]",
		"sk-12345678-overlap!":    "[redacted]!",
		"sk-12345678sk-12345678.": "[redacted][redacted].",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEncodedForms(t *testing.T) {
	r := redact.New(awkward)
	quoted, _ := json.Marshal(awkward)
	for _, text := range []string{
		url.QueryEscape(awkward), url.PathEscape(awkward), url.UserPassword("", awkward).String()[1:],
		string(quoted[1 : len(quoted)-1]),
		base64.StdEncoding.EncodeToString([]byte(awkward)), base64.RawURLEncoding.EncodeToString([]byte(awkward)),
	} {
		if got := r.String(text); got != redact.Mask {
			t.Errorf("String(%q) = %q", text, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := r.String(base64.StdEncoding.EncodeToString([]byte(user + awkward + "\n")))
		if before, after, ok := strings.Cut(got, redact.Mask); !ok || len(before) > 6 || len(after) > 5 {
			t.Errorf("after %q: %q", user, got)
		}
	}
}

func TestPartialNeverShowsThePartOfASecret(t *testing.T) {
	// The first secret ends as it begins, and the second begins with the first.
	r := redact.New("sk-12345678s", "sk-12345678s-more")
	text := "ask 密钥 sk-12345678s, then sk-12345678s-more or sk-12 alone."
	final := r.String(text)
	for n := range len(text) + 1 {
		if got := r.Partial(text[:n]); !strings.HasPrefix(final, got) {
			t.Errorf("after %d bytes it shows %q, which does not begin %q", n, got, final)
		}
	}
	if got := r.Partial(text); got != final {
		t.Errorf("held back a harmless ending: %q", got)
	}
}

func TestLearningIsBounded(t *testing.T) {
	r := redact.New("configured")
	tokens := make([]string, redact.MaxLearned)
	for n := range tokens {
		tokens[n] = fmt.Sprintf("%04d-token", n)
	}
	r.Add(tokens...)
	r.Add(tokens[0], "one-too-many")
	got := r.String("configured 0000-token 0001-token 0002-token one-too-many")
	if want := "[redacted] [redacted] 0001-token [redacted] [redacted]"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentUse(t *testing.T) {
	r := redact.New()
	var group sync.WaitGroup
	for n := range 16 {
		group.Go(func() {
			token := fmt.Sprintf("token-%04d", n)
			r.Add(token)
			if r.String(token) != redact.Mask {
				t.Errorf("%s was not learned", token)
			}
		})
	}
	group.Wait()
}

func TestWriterRedactsALog(t *testing.T) {
	var out strings.Builder
	sink := zapcore.AddSync(redact.New(awkward).Writer(&out))
	log := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zapcore.EncoderConfig{}), sink, zap.InfoLevel))
	log.Info("", zap.Error(fmt.Errorf("bad key %s", awkward)))
	if want := `{"error":"bad key [redacted]"}` + "\n"; out.String() != want {
		t.Errorf("logged %q", out.String())
	}
}

func BenchmarkString(b *testing.B) {
	r := redact.New()
	for n := range 100 {
		r.Add(fmt.Sprintf("sk-%032d", n))
	}
	text := strings.Repeat("The task is to ask what the disk holds. ", 800)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.String(text)
	}
}
