package scenarios

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

const (
	personalData = "身份证11010519491231002X，电话+86 138-1234-5678，卡号６２００ ００００ ００００ ０００５，li.wei@example.com，订单202612310830001234"
	maskedData   = "身份证[masked ID number]，电话[masked phone number]，卡号[masked card number]，[masked e-mail address]，订单202612310830001234"
)

var (
	personalParts = []string{"19491231", "1234-5678", "０００５", "li.wei"}
	everyMask     = []string{"cn_id", "phone", "bank_card", "email"}
)

func (s *scene) expectNone(place, text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.t.Errorf("%s holds %q:\n%s", place, part, text)
		}
	}
}

func (s *scene) expectNoModelSaw(parts ...string) {
	s.t.Helper()
	for _, r := range s.Model.Requests() {
		s.expectNone(fmt.Sprint("model request ", r.Number), string(r.Body), parts...)
	}
}

// post sends a message as Alice, and returns the request to follow.
func (s *scene) post(chat *feishu.Chat, draft feishu.Draft) toolRequest {
	o := toolRequest{s: s, chat: chat, after: len(chat.Messages())}
	chat.Post(draft)
	return o
}

// completeWith asks /v1, with the last of the texts as the user's message and any before it as a system message.
func (s *scene) completeWith(stream bool, texts ...string) rig.Response {
	s.t.Helper()
	var messages []map[string]string
	for _, text := range texts {
		messages = append(messages, map[string]string{"role": "system", "content": text})
	}
	messages[len(messages)-1]["role"] = "user"
	body, err := json.Marshal(map[string]any{"model": "default", "stream": stream, "messages": messages})
	s.must(err)
	response, err := s.Do(http.MethodPost, "/v1/chat/completions", string(body),
		"Authorization: Bearer "+operatorToken, "Content-Type: application/json")
	s.must(err)
	return response
}

// moderationAudit returns the audit log's rows about moderation, oldest first.
func (s *scene) moderationAudit() string {
	s.t.Helper()
	response, err := s.Get("/api/v1/audit", "Authorization: Bearer "+operatorToken)
	s.must(err)
	var page struct {
		Items []struct{ Action, Subject, Detail string }
	}
	s.must(json.Unmarshal([]byte(response.Body), &page))
	var rows string
	for _, row := range page.Items {
		if action, ok := strings.CutPrefix(row.Action, "moderation."); ok {
			rows = fmt.Sprintf("%s %s (%s)\n", action, row.Subject, row.Detail) + rows
		}
	}
	return rows
}

func TestPersonalDataReachesNoModel(t *testing.T) {
	s := prepare(t, withToken(rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.moderation.mask": everyMask, "agents.default.tools": []string{"read_file", "delegate"},
		"agents.default.delegates": []string{"helper"}, "bots.main.group_context": 10,
	}}))
	s.must(s.Configure(rig.Config{
		"models.speech.base_url": s.Model.URL, "models.speech.name": "whisper", "agents.default.transcription_model": "speech",
		"agents.helper.model": "main", "agents.helper.tools": []string{"read_file"}, "agents.helper.workspace": s.Workspace(),
	}))
	s.must(s.WriteFile("staff.csv", personalData))
	s.must(s.Start())
	expectMasked := func(n int) {
		t.Helper()
		if prompt := s.promptFor(n); !strings.Contains(prompt[strings.LastIndex(prompt, "[About the next"):], maskedData) {
			t.Errorf("the prompt lacks the masked text:\n%s", prompt)
		}
	}

	s.post(s.dm, feishu.Draft{Text: question(1) + personalData}).showing("已对模型隐藏：邮箱地址、身份证号、电话号码、银行卡号")
	expectMasked(1)
	if got, want := s.moderationAudit(), "masked email, cn_id, phone, bank_card (request)\n"; got != want {
		t.Errorf("the audit log has %q", got)
	}
	s.post(s.dm, feishu.Draft{Text: question(2), Files: []feishu.File{{Name: "a.txt", Data: []byte(personalData)}}}).showing(answer(2))
	expectMasked(2)
	s.post(s.dm, feishu.Draft{Voice: model.Speech(question(3) + personalData)}).showing(answer(3))
	expectMasked(3)
	group := s.Feishu.NewGroup("alice", s.App)
	if !eventually(patience, group.Say(personalData).Events[0].Acked) {
		t.Fatal("the group's message was not acknowledged")
	}
	s.post(group, feishu.Draft{Text: question(4), Mention: s.App}).showing(answer(4))
	expectMasked(4)
	s.order(s.dm, "alice", "read_file", `{"path": "staff.csv"}`).result(maskedData)
	s.order(s.dm, "alice", "delegate", `{"tasks": [{"agent": "helper", "goal": "CALL read_file {\"path\": \"staff.csv\"}"}]}`).result(maskedData)
	if response := s.completeWith(false, personalData, question(5)+personalData); !strings.Contains(response.Body, answer(5)) {
		t.Errorf("/v1 answered %s", response.Body)
	}
	s.expectNoModelSaw(personalParts...)
}

func TestANewRuleCoversOlderHistoryAndItsSummary(t *testing.T) {
	s := start(t, rig.Options{})
	s.post(s.dm, feishu.Draft{Text: question(1) + personalData + "内部机密" + strings.Repeat("很长的一段话。", 2000)}).showing(answer(1))
	before := len(s.Model.Requests())
	words := filepath.Join(t.TempDir(), "words.txt")
	s.must(os.WriteFile(words, []byte("\xc4\xda\xb2\xbf\xbb\xfa\xc3\xdc\r\n"), 0o600)) // 内部机密 in GBK
	s.reload(rig.Config{"agents.default.moderation.mask": everyMask, "agents.default.moderation.block_words_file": words})
	s.ask(2)
	s.ask(3)
	s.post(s.dm, feishu.Draft{Text: "/compress"}).showing("summary")
	requests := s.Model.Requests()[before:]
	for _, r := range requests {
		if !strings.Contains(r.Text(), maskedData+"[blocked]") {
			t.Errorf("request %d lacks the masked history:\n%.1000s", r.Number, r.Text())
		}
	}
	if len(requests) < 3 {
		t.Error("no summary was asked for")
	}
}

func TestPersonalDataReachesNoSearchService(t *testing.T) {
	var mu sync.Mutex
	sent := map[string]string{}
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		sent[r.URL.Path] += string(body) + r.URL.Query().Get("q")
		fmt.Fprint(w, `{"data": [{"index": 0, "embedding": [0.6, -0.8]}], "results": [{"index": 0, "relevance_score": 1}]}`)
	}))
	t.Cleanup(services.Close)
	folder := t.TempDir()
	s := prepare(t, rig.Options{Script: func(r *model.Request) model.Reply {
		if r.Text("tool") != "" {
			return helpful(r)
		}
		query := map[string]any{"query": personalData}
		return model.Reply{Calls: append(model.Call("search_knowledge", query).Calls, model.Call("web_search", query).Calls...)}
	}, Config: rig.Config{
		"agents.default.moderation.mask": everyMask, "agents.default.knowledge": []string{"staff"}, "agents.default.tools": []string{"web_search"},
		"web_search.provider": "searxng", "web_search.base_url": services.URL, "models.embed.base_url": services.URL, "models.embed.name": "e",
		"knowledge.staff.paths": []string{folder}, "knowledge.staff.embedding_model": "embed", "knowledge.staff.rerank_url": services.URL + "/rerank",
	}})
	s.must(os.WriteFile(filepath.Join(folder, "staff.md"), []byte(personalData), 0o600))
	s.must(s.Start())
	s.awaitMetric(1, "gatewayd_knowledge_chunks")
	s.ask(1)
	for _, path := range []string{"/embeddings", "/rerank", "/search"} {
		var text string
		masked := eventually(patience, func() bool {
			mu.Lock()
			defer mu.Unlock()
			text = sent[path]
			return strings.Contains(text, maskedData)
		})
		if !masked {
			t.Errorf("%s got %q", path, text)
		}
		s.expectNone(path, text, personalParts...)
	}
	s.expectNoModelSaw(personalParts...)
}

func TestBlockedWordsStopRequestsResultsAndCalls(t *testing.T) {
	onBothStores(t, func(t *testing.T, url storeURL) {
		s := start(t, withToken(rig.Options{
			Config: rig.Config{
				"store.url": url(t), "agents.default.moderation.block_words": []string{"Project Falcon"},
				"agents.default.tools": []string{"read_file", "ask_user"},
			},
			Script: func(r *model.Request) model.Reply {
				if strings.HasSuffix(r.Messages[len(r.Messages)-1].Text, "Ask me") {
					return model.Call("ask_user", map[string]any{"question": "Which?", "options": []string{"project\nfalcon", "Other"}})
				}
				return obedient(r)
			},
		}))
		s.post(s.dm, feishu.Draft{Text: "When is ＰＲＯＪＥＣＴ fal con due?"}).showing("Your message was blocked")
		s.post(s.dm, feishu.Draft{Text: "/retry"}).showing("Your message was blocked")
		if asked := len(s.Model.Requests()); asked != 0 {
			t.Errorf("the model was asked %d times", asked)
		}
		plan := feishu.File{Name: "plan.txt", Data: []byte("Project Falcon is due in May")}
		s.post(s.dm, feishu.Draft{Text: question(1), Files: []feishu.File{plan}}).showing(answer(1) + "\n\n(A file, a quote")
		s.must(s.WriteFile(plan.Name, string(plan.Data)))
		s.order(s.dm, "alice", "read_file", `{"path": "plan.txt"}`).result("withheld", "so I have not read it")
		s.post(s.dm, feishu.Draft{Text: "Ask me"}).showing("My answer was blocked")
		s.ask(2)
		if response := s.completeWith(true, "We work on project falcon.", "Hello"); response.Status != http.StatusBadRequest {
			t.Errorf("/v1 answered %d %s", response.Status, response.Body)
		}

		s.expectNoModelSaw("alcon", "fal con", "due")
		s.expectNone("the chat", botText(s.dm.Messages()), "alcon", "Which?")
		var want string
		for _, place := range []string{"request", "request", "request", "tool result", "answer", "request"} {
			want += "blocked block_words (" + place + ": Project Falcon)\n"
		}
		if got := s.moderationAudit(); got != want {
			t.Errorf("the audit log has:\n%s", got)
		}
		s.awaitMetric(1, "gatewayd_moderation_verdicts_total", "direction=out", "rule=block_words")
		s.awaitMetric(3, "gatewayd_turns_total", "bot=main", "outcome=blocked")
	})
}

func TestABlockedMessageDoesNotStopARunningTurn(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1), Config: rig.Config{"agents.default.moderation.block_words": []string{"机密"}}})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	first := len(s.Model.Requests())
	asked := s.post(s.dm, feishu.Draft{Text: "还有那份机密文件"})
	if !eventually(patience, func() bool { return len(s.Model.Requests()) > first }) {
		t.Fatal("the message did not interrupt the model")
	}
	s.Kill()
	g.open()
	s.must(s.Start())
	asked.showing(answer(1) + "\n\n你的消息不符合")
	s.expectNoModelSaw("还有那份")
}

// A moderationService flags every text that names Zeppelin Works.
type moderationService struct {
	*httptest.Server
	down atomic.Bool
}

func newModerationService(t *testing.T) *moderationService {
	service := &moderationService{}
	service.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || service.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		flagged := strings.Contains(request.Input, "Zeppelin Works")
		fmt.Fprintf(w, `{"results": [{"flagged": %v, "categories": {"merger": %[1]v, "spam": false}}]}`, flagged)
	}))
	t.Cleanup(service.Close)
	return service
}

func TestNoPreviewShowsWhatIsBlocked(t *testing.T) {
	t.Parallel()
	for rule, value := range map[string]any{"block_words": []string{"Zeppelin Works"}, "url": newModerationService(t).URL} {
		t.Run(rule, func(t *testing.T) {
			slow := model.Reply{Text: "Opening words. Call 138-1234-5678 at Zeppelin Works today.", DeltaRunes: 3, Pace: 200 * time.Millisecond}
			s := start(t, withToken(rig.Options{Streaming: true, Script: always(slow), Config: rig.Config{
				"agents.default.moderation." + rule: value, "agents.default.moderation.mask": []string{"phone"},
			}}))
			s.dm.Say("Hello")
			var inFeishu string
			var watcher sync.WaitGroup
			defer watcher.Wait()
			watcher.Go(func() {
				s.dm.Wait(patience, func(messages []feishu.Message) bool {
					inFeishu += botText(messages) + "\n"
					return shows("My answer was blocked")(messages)
				})
			})
			stream := s.completeWith(true, "Hello").Body
			watcher.Wait()

			var onV1 string
			for line := range strings.Lines(stream) {
				var chunk struct {
					Choices []struct{ Delta struct{ Content string } }
				}
				if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &chunk) == nil && len(chunk.Choices) > 0 {
					onV1 += chunk.Choices[0].Delta.Content
				}
			}
			for place, shown := range map[string]string{"Feishu": inFeishu, "/v1": onV1} {
				s.expectNone(place, shown, "Z", "138", "today")
				if !strings.Contains(shown, "My answer was blocked") {
					t.Errorf("%s does not say so: %s", place, shown)
				}
			}
			if streamed := strings.Contains(onV1, "Opening words. Call [masked phone number]"); streamed != (rule == "block_words") {
				t.Errorf("/v1 gave %q", onV1)
			}
			if !strings.Contains(stream, `"finish_reason":"content_filter"`) {
				t.Errorf("/v1 ended with %s", stream)
			}
		})
	}
}

func TestModerationService(t *testing.T) {
	service := newModerationService(t)
	s := start(t, withToken(rig.Options{Script: passesDoctor, Config: rig.Config{"agents.default.moderation.url": service.URL}}))
	s.doctor(0, `ok +agent default +moderation`)
	asked := len(s.Model.Requests())
	s.post(s.dm, feishu.Draft{Text: "我们要收购 Zeppelin Works 这家公司吗"}).showing("已被拦截")

	service.down.Store(true)
	s.post(s.dm, feishu.Draft{Text: "Hello there"}).showing("content check is not answering")
	if response := s.completeWith(false, "Hello"); response.Status != http.StatusServiceUnavailable {
		t.Errorf("/v1 answered %d %s", response.Status, response.Body)
	}
	if len(s.Model.Requests()) != asked {
		t.Error("the model was asked")
	}
	if got := s.moderationAudit(); got != "blocked url (request: merger)\n"+strings.Repeat("blocked url_failed (request)\n", 2) {
		t.Errorf("the audit log has:\n%s", got)
	}
	s.doctor(1, `FAIL +agent default +moderation.*502`)

	s.reload(rig.Config{"agents.default.moderation.fail_open": true})
	if response := s.completeWith(false, "Hello"); response.Status != http.StatusOK {
		t.Errorf("with fail_open, /v1 answered %d %s", response.Status, response.Body)
	}
	s.awaitMetric(1, "gatewayd_moderation_verdicts_total", "direction=out", "rule=url_failed")
}
