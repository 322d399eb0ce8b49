package scenarios

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// searchesFor is a model that searches before each answer, and answers with what it was given.
func searchesFor(query string) model.Script {
	return func(r *model.Request) model.Reply {
		last := r.Messages[len(r.Messages)-1]
		if last.Role != "tool" {
			return model.Call("search_knowledge", map[string]any{"query": query})
		}
		return model.Reply{Text: helpful(r).Text + "\n```\n" + last.Text + "\n```"}
	}
}

// startWithHandbook starts a daemon whose agent has one base, and waits until that is indexed.
func startWithHandbook(t *testing.T, script model.Script, changes rig.Config) (s *scene, folder string) {
	s = prepare(t, withToken(rig.Options{Script: script}))
	folder = t.TempDir()
	s.must(os.WriteFile(filepath.Join(folder, "员工手册.md"), []byte("# 休假\n## 年假\n入职满一年，年假十五天。\n"), 0o600))
	s.must(os.WriteFile(filepath.Join(folder, "logo.png"), []byte("picture"), 0o600))
	s.must(s.Configure(rig.Config{
		"knowledge.handbook.paths": []string{folder}, "knowledge.handbook.link_url": "https://files.example.com/",
		"agents.default.knowledge": []string{"handbook"},
	}))
	s.must(s.Configure(changes))
	s.must(s.Start())
	s.awaitMetric(1, "gatewayd_knowledge_chunks")
	return s, folder
}

// expectFound asks question n in a chat, and checks whether the model was given the handbook's text.
func (s *scene) expectFound(chat *feishu.Chat, draft feishu.Draft, n int, want bool) string {
	s.t.Helper()
	draft.Text = question(n)
	chat.Post(draft)
	s.await(chat, n, patience)
	requests := s.Model.Requests()
	messages := requests[len(requests)-1].Messages
	result := messages[len(messages)-1].Text
	if strings.Contains(result, "十五天") != want {
		s.t.Fatalf("for question %d the model got:\n%s", n, result)
	}
	return result
}

func (s *scene) knowledgeCommand(want string, args ...string) {
	s.t.Helper()
	result, err := s.Run(patience, append([]string{"knowledge", "--config", s.ConfigFile}, args...)...)
	s.must(err)
	if result.Status != 0 || !strings.Contains(result.Stdout, want) {
		s.t.Fatalf("want %q, got status %d and:\n%s%s", want, result.Status, result.Stdout, result.Stderr)
	}
	s.t.Log("\n" + result.Stdout + result.Stderr)
}

func TestAgentAnswersFromAFolderWithinItsLimits(t *testing.T) {
	s, folder := startWithHandbook(t, searchesFor("年假有几天"), nil)
	group := s.Feishu.NewGroup("alice", s.App)
	mention := feishu.Draft{Mention: s.App}
	result := s.expectFound(group, mention, 1, true)
	t.Log("\n" + result)
	for _, want := range []string{"Title: 员工手册\n", "Section: 休假 > 年假\n", "Link: https://files.example.com/%E5%91%98", "list of the sources"} {
		if !strings.Contains(result, want) {
			t.Errorf("the result lacks %q", want)
		}
	}
	s.knowledgeCommand("skipped:   logo.png: only PDF", "status")
	s.knowledgeCommand(`"source":"员工手册.md"`, "search", "--base", "handbook", "--json", "年假")
	api := s.operator()
	api.Get("/knowledge").Expect(t, "items.0.documents", "1", "items.0.skipped_documents.0.source", "logo.png")
	api.Get("/knowledge/search?base=handbook&q=%s", url.QueryEscape("年假")).Expect(t, "items.*.section", "休假 > 年假")

	s.knowledgeCommand("1. 员工手册.md, 休假 > 年假", "search", "--path", folder, "年假")

	s.Feishu.AddToDepartment("carol", "od-people", "od-payroll")
	s.reload(rig.Config{
		"knowledge.handbook.allow_users": []string{feishu.OpenID("alice")}, "knowledge.handbook.allow_departments": []string{"od-people"},
	})
	s.expectFound(s.dm, feishu.Draft{}, 2, true)
	s.expectFound(s.App.Direct("carol"), feishu.Draft{}, 3, true)
	s.expectFound(s.App.Direct("bob"), feishu.Draft{}, 4, false)
	s.expectFound(group, mention, 5, false)

	s.must(os.Remove(filepath.Join(folder, "员工手册.md")))
	s.reload(nil)
	s.awaitMetric(0, "gatewayd_knowledge_chunks")
	s.expectFound(s.dm, feishu.Draft{}, 6, false)
}

func TestKnowledgeIsSearchedByMeaningAndWithoutItsServices(t *testing.T) {
	var down atomic.Bool
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input, Documents []string }
		err := json.NewDecoder(r.Body).Decode(&request)
		switch {
		case err != nil || down.Load() || r.Header.Get("Authorization") != "Bearer retrieval-key":
			http.Error(w, "down", http.StatusServiceUnavailable)
		case r.URL.Path == "/v1/embeddings" && len(request.Input) == 1:
			_, _ = w.Write([]byte(`{"data": [{"index": 0, "embedding": [0.6, -0.8]}]}`))
		case r.URL.Path == "/v1/rerank" && len(request.Documents) == 1:
			_, _ = w.Write([]byte(`{"results": [{"index": 0, "relevance_score": -1.5}]}`))
		default:
			_, _ = w.Write([]byte(`{"results": [{"index": 1, "relevance_score": 0.1}, {"index": 0, "relevance_score": 0.9}]}`))
		}
	}))
	t.Cleanup(services.Close)
	s, _ := startWithHandbook(t, passesDoctor, rig.Config{
		"models.embed.base_url": services.URL + "/v1", "models.embed.name": "e", "models.embed.api_keys": []string{"retrieval-key"},
		"knowledge.handbook.embedding_model": "embed",
		"knowledge.handbook.rerank_url":      services.URL + "/v1/rerank", "knowledge.handbook.rerank_api_key": "retrieval-key",
	})
	s.knowledgeCommand("休假 > 年假 (-1.5)", "search", "holiday")
	s.doctor(0, `ok +knowledge handbook .*files: 2`, `embeddings: 2 dimensions`, `reranker: it answers`)

	down.Store(true)
	s.knowledgeCommand("十五天", "search", "年假")
	s.doctor(1, `FAIL +knowledge handbook +embeddings`, `FAIL +knowledge handbook +reranker`)
}
