package scenarios

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// downUntil is a script that answers 503 until back is set.
func downUntil(back *atomic.Bool) model.Script {
	return func(r *model.Request) model.Reply {
		if !back.Load() {
			return model.Reply{Status: http.StatusServiceUnavailable}
		}
		return helpful(r)
	}
}

func TestHealthTellsOfAnOutageAndTheQuestionOutlastsIt(t *testing.T) {
	var back atomic.Bool
	s := start(t, rig.Options{Streaming: true, Script: downUntil(&back)})
	s.exchange(question(1), "The model service is not responding")
	s.awaitStatus("/readyz", http.StatusOK, "ok\n", "model main: failing", "wait for a model that is down: 1")
	s.awaitMetric(1, "gatewayd_model_failing", "model=main")

	s.killAndRestart()
	back.Store(true)
	s.answeredOnce(s.dm, 1)
	if shown := fromBot(s.dm); len(shown) != 2 {
		s.fail(s.dm, "want the notice and the answer")
	}
	if prompt := s.promptFor(1); strings.Contains(prompt, "not responding") {
		t.Errorf("the model was shown the notice: %s", prompt)
	}
	if body := s.awaitStatus("/readyz", http.StatusOK).Body; body != "ok\n" {
		t.Errorf("/readyz still says %q", body)
	}
}
