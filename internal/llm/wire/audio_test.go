package wire_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/openai"
)

func TestTranscriptionOutlastsABadKeyAndAFailure(t *testing.T) {
	const recording = "\x00\x00\x00\x18ftypM4A and the sound"
	forms := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil {
			t.Error(err)
			return
		}
		content, _ := io.ReadAll(file)
		key := r.Header.Get("Authorization")
		forms <- fmt.Sprintln(r.URL.Path, key, r.FormValue("model"), r.FormValue("language"), header.Filename, string(content) == recording)
		switch {
		case key == "Bearer revoked":
			w.WriteHeader(http.StatusUnauthorized)
		case len(forms) == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, `{"text":" 你好\n"}`)
		}
	}))
	defer server.Close()
	registry := prometheus.NewRegistry()
	catalog := llm.NewCatalog(llm.Options{
		Models: map[string]llm.Config{"speech": {
			BaseURL: server.URL + "/v1", Name: "whisper", APIKeys: []string{"revoked", "good"},
			ExtraBody: `{"language": "zh"}`, IdleTimeout: time.Minute,
		}},
		NewProvider: openai.New, Log: zap.NewNop(), Metrics: llm.NewMetrics(registry),
	})
	defer catalog.Close()

	text, err := catalog.Model("speech").Transcribe(t.Context(), io.NewSectionReader(strings.NewReader(recording), 0, int64(len(recording))))
	if text != "你好" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	close(forms)
	var got, want []string
	for form := range forms {
		got = append(got, form)
	}
	for _, key := range []string{"revoked", "good", "good"} {
		want = append(want, "/v1/audio/transcriptions Bearer "+key+" whisper zh voice.m4a true\n")
	}
	if !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}
	metrics, err := testutil.CollectAndFormat(registry, expfmt.TypeTextPlain, "gatewayd_model_requests_total")
	for _, outcome := range []string{"auth", "overloaded", "ok"} {
		if want := fmt.Sprintf(`{model="speech",outcome=%q} 1`, outcome); !strings.Contains(string(metrics), want) {
			t.Errorf("the metrics lack %s: %v\n%s", want, err, metrics)
		}
	}
}
