package llm_test

import (
	"bytes"
	"flag"
	"image"
	"image/png"
	"os"
	"testing"
	"testing/fstest"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/anthropic"
	"gatewayd/internal/llm/openai"
	"gatewayd/internal/llm/responses"
	"gatewayd/internal/transcript"
	"gatewayd/test/model"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default: the command line is parsed later
	goleak.VerifyTestMain(m)
}

var apis = []string{"openai", "anthropic", "responses"}

// dialAt returns a client whose requests go to url, whatever host its config names.
func dialAt(t *testing.T, url string, config llm.Config) *llm.Client {
	catalog := llm.NewCatalog(llm.Options{
		Models: map[string]llm.Config{"main": config},
		NewProvider: func(config llm.Config) llm.Provider {
			config.BaseURL = url
			switch config.API {
			case "anthropic":
				return anthropic.New(config)
			case "responses":
				return responses.New(config)
			}
			return openai.New(config)
		},
		Log: zaptest.NewLogger(t), Metrics: llm.NewMetrics(prometheus.NewRegistry()),
	})
	t.Cleanup(catalog.Close)
	return catalog.Model("main")
}

func connect(t *testing.T, config llm.Config) *llm.Client { return dialAt(t, config.BaseURL, config) }

// strict returns a client of the strict scripted model.
func strict(t *testing.T, config llm.Config, script model.Script) (*llm.Client, *model.Server) {
	server, err := model.Listen("127.0.0.1:0", model.Options{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	if config.Name == "" {
		config.Name = "m"
	}
	return dialAt(t, server.URL, config), server
}

func last(server *model.Server) model.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func complete(t *testing.T, client *llm.Client, req llm.Request) transcript.Assistant {
	t.Helper()
	answer, err := client.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func user(text string) transcript.Message {
	return transcript.Message{Role: transcript.RoleUser, Text: text}
}

func said(a transcript.Assistant) transcript.Message {
	return transcript.Message{Role: transcript.RoleAssistant, Text: a.Text, Calls: a.Calls, Reasoning: a.Reasoning, Origin: a.Origin}
}

func result(id, text string) transcript.Message {
	return transcript.Message{Role: transcript.RoleTool, CallID: id, Text: text}
}

func ask(text string) llm.Request {
	return llm.Request{System: "Be brief.", Messages: []transcript.Message{user(text)}}
}

// withImages asks about these paths, in a workspace that holds a.png and the text file b.png.
func withImages(t *testing.T, paths ...string) llm.Request {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	req := ask("What is this?")
	req.Workspace = t.TempDir()
	if err := os.CopyFS(req.Workspace, fstest.MapFS{"a.png": {Data: file.Bytes()}, "b.png": {Data: []byte("text")}}); err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		req.Messages[0].Images = append(req.Messages[0].Images, transcript.Image{Path: path})
	}
	return req
}

func images(r *model.Request) (n int) {
	for _, m := range r.Messages {
		n += m.Images
	}
	return n
}
