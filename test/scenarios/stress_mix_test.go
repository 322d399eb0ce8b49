//go:build stress

package scenarios

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// watchMemory samples the resident memory of the gateway together with its children, until peakMB is called.
func watchMemory(s *scene) (peakMB func() int) {
	var peak int64
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				peak = max(peak, s.Usage().RSS)
			}
		}
	})
	stop := sync.OnceFunc(func() {
		close(done)
		sampler.Wait()
	})
	s.t.Cleanup(stop)
	return func() int {
		stop()
		return max(int(peak>>20), stressPeakMB(s))
	}
}

// largePages serves 5 MB of HTML at every path, and returns the server's address.
func largePages(t *testing.T) string {
	page := strings.Repeat(`<p>`+stressProse(60)+`<a href="/more">more</a></p>`, 50_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<html><title>", r.URL.Path, "</title>", page)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// Everything that takes memory happens at once, and needs many times the limit. Everyone must still be answered.
func TestStressAMixKeepsToTheMemoryLimit(t *testing.T) {
	const limitMB, talkers, photographers, readers, clients = 256, 150, 4, 3, 8
	const longQuestion, photoQuestion, pageQuestion = 2, 3, 4
	site := largePages(t)
	slowModel := stressModel(t, func(_ *http.Request, q string, emit func(string)) {
		if q != question(1) {
			time.Sleep(4 * time.Second)
		}
		emit(answerTo(q))
	})
	s := start(t, withToken(rig.Options{
		Script: func(r *model.Request) (reply model.Reply) {
			if r.Text("tool") != "" {
				return model.Reply{Text: fmt.Sprint(answer(pageQuestion), " from ", strings.Count(r.Text("tool"), "left out here"), " pages")}
			}
			for i := range 2 {
				reply.Calls = append(reply.Calls, model.ToolCall{Name: "web_fetch", Arguments: fmt.Sprintf(`{"url":"http://%s/%d"}`, site, i)})
			}
			return reply
		},
		Config: rig.Config{
			"gateway.memory_limit": fmt.Sprint(limitMB, "MiB"), "bots.main.pacing": false, "web_fetch.allow_hosts": []string{site},
			"models.slow.base_url": slowModel, "models.slow.name": "slow", "models.slow.vision": "true",
			"agents.default.model": "slow", "agents.default.models": []string{"slow", "main"}, "agents.default.tools": []string{"web_fetch"},
		},
	}))
	peakMB := watchMemory(s)
	everyone := stressPeople(s, talkers+photographers+readers)
	asked := map[*feishu.Chat]int{}
	history := stressProse(280 << 10)
	for _, chat := range everyone[:talkers] {
		chat.Say(history + question(1))
		s.await(chat, 1, patience)
	}

	for _, chat := range everyone[talkers+photographers:] {
		chat.Say("/model main")
		chat.Wait(patience, shows("`main`"))
	}

	photo := stressPhoto(4032, 3024, 40)
	everyone[talkers].Post(feishu.Draft{Image: stressBlankPNG(8192)})
	for i, chat := range everyone {
		switch {
		case i < talkers:
			asked[chat] = longQuestion
		case i < talkers+photographers:
			asked[chat] = photoQuestion
			chat.Post(feishu.Draft{Image: photo(i)})
		default:
			asked[chat] = pageQuestion
		}
		chat.Say(question(asked[chat]))
	}
	screenshot := base64.StdEncoding.EncodeToString(stressPhoto(1920, 1080, 56)(0))
	completion := `{"model":"default","messages":[{"role":"user","content":[` +
		strings.Repeat(`{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,`+screenshot+`"}},`, 15) +
		`{"type":"text","text":"` + question(photoQuestion) + `"}]}]}`
	var completions sync.WaitGroup
	for range clients {
		completions.Go(func() {
			response, err := s.Do(http.MethodPost, "/v1/chat/completions", completion,
				"Authorization: Bearer "+operatorToken, "Content-Type: application/json")
			if err != nil || !strings.Contains(response.Body, answer(photoQuestion)) {
				t.Errorf("a completion got %d %.200s, %v", response.Status, response.Body, err)
			}
		})
	}
	completions.Wait()
	for chat, n := range asked {
		s.await(chat, n, 10*patience)
		if n == pageQuestion && !shows("from 2 pages")(chat.Messages()) {
			s.fail(chat, "a page was not read")
		}
	}
	peak := peakMB()
	s.figure("%d MB at the peak with children, and %d MB without, under a limit of %d", peak, stressPeakMB(s), limitMB)
	if peak > limitMB*5/4 {
		t.Errorf("%d MB at the peak, under a limit of %d", peak, limitMB)
	}
}

// This measures the table of memory in docs/performance.md, under the limit that deploy/kubernetes sets.
func TestStressSizing(t *testing.T) {
	const limitMB = 1024
	t.Parallel()
	for _, load := range []struct{ turns, historyKB int }{{220, 0}, {220, 280}, {1000, 0}} {
		t.Run(fmt.Sprintf("%+v", load), func(t *testing.T) {
			var running atomic.Int64
			baseURL := stressModel(t, func(r *http.Request, q string, emit func(string)) {
				emit(answerTo(q))
				if q == question(2) {
					running.Add(1)
					defer running.Add(-1)
					<-r.Context().Done()
				}
			})
			s := start(t, rig.Options{Config: rig.Config{
				"gateway.memory_limit": fmt.Sprint(limitMB, "MiB"), "bots.main.pacing": false,
				"models.main.base_url": baseURL,
			}})
			peakMB := watchMemory(s)
			chats := stressPeople(s, load.turns)
			history := stressProse(load.historyKB << 10)
			for _, chat := range chats {
				chat.Say(history + question(1))
				s.await(chat, 1, 4*patience)
			}
			for _, chat := range chats {
				chat.Say(question(2))
			}
			eventually(4*patience, func() bool { return int(running.Load()) == load.turns })
			atOnce := int(running.Load())
			peak := peakMB()
			s.figure("%+v: %d turns ran at once; %d MB at the peak", load, atOnce, peak)
			if atOnce < load.turns || peak > limitMB {
				t.Error("the limit does not carry this load")
			}
		})
	}
}
