package scenarios

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// refusing is a helpful script that, while strict, answers 400 to any prompt that holds the poison.
func refusing(poison string, strict *atomic.Bool) model.Script {
	return func(r *model.Request) model.Reply {
		if strict.Load() && strings.Contains(r.Text(), poison) {
			return model.Reply{Status: http.StatusBadRequest}
		}
		return helpful(r)
	}
}

func TestTurnPoisonedByAToolIsSetAside(t *testing.T) {
	var strict atomic.Bool
	strict.Store(true)
	s := start(t, rig.Options{Script: func(r *model.Request) model.Reply {
		if asks(r, 2) && r.Text("tool") == "" {
			return model.Call("read_file", map[string]any{"path": "notes.txt"})
		}
		return refusing("POISON", &strict)(r)
	}})
	s.must(s.WriteFile("notes.txt", "POISON"))
	s.ask(1)
	s.exchange(question(2), "set it aside")
	s.killAndRestart()
	s.askAmong(3, 1)
}

func TestEarlierTurnThatTurnsPoisonousIsSetAside(t *testing.T) {
	var strict atomic.Bool
	s := start(t, rig.Options{Script: refusing(question(2), &strict)})
	s.ask(1)
	s.ask(2)
	s.ask(3)
	strict.Store(true)
	s.exchange(question(4), answer(4), "set that part aside")
	s.restart()
	s.askAmong(5, 1, 3, 4)
	s.timesShown("aside", 1)
}

func TestProbesLeaveTheOutputCapAlone(t *testing.T) {
	var strict atomic.Bool
	s := start(t, rig.Options{
		Config: rig.Config{"models.main.api": "anthropic", "models.main.extra_body": `{"thinking":{"type":"enabled","budget_tokens":2048}}`},
		Script: func(r *model.Request) model.Reply {
			var body struct {
				Max      int `json:"max_tokens"`
				Thinking struct {
					Budget int `json:"budget_tokens"`
				}
			}
			_ = json.Unmarshal(r.Body, &body)
			if body.Max <= body.Thinking.Budget {
				return model.Reply{Status: 400, Text: "`max_tokens` must be greater than `thinking.budget_tokens`."}
			}
			return refusing(question(1), &strict)(r)
		}})
	s.ask(1)
	strict.Store(true)
	for n := 2; n < 5; n++ {
		s.exchange(question(n))
	}
	if !answered(s.dm, 4) {
		s.fail(s.dm, "bricked")
	}
}
