package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gatewayd/test/model"
)

// Questions and answers carry numbered tokens, so that they can be counted
// however a gateway wraps, merges or formats them.
func question(n int) string { return fmt.Sprintf("QUESTION%04d", n) }
func answer(n int) string   { return answerTo(question(n)) }

func answerTo(question string) string { return strings.Replace(question, "QUESTION", "ANSWER", 1) }

var questionToken = regexp.MustCompile(`QUESTION\d{4}`)

// helpful answers every question that has no answer in the prompt yet or, failing that, the last one.
func helpful(r *model.Request) model.Reply {
	asked, known := questionToken.FindAllString(r.Text("user"), -1), r.Text()
	var answers []string
	for i, q := range asked {
		a := answerTo(q)
		if (!strings.Contains(known, a) && !slices.Contains(answers, a)) || (i == len(asked)-1 && answers == nil) {
			answers = append(answers, a)
		}
	}
	return model.Reply{Text: "Here you are: " + strings.Join(answers, " ")}
}

// asks reports whether question n is in the prompt and still unanswered.
func asks(r *model.Request, n int) bool {
	return strings.Contains(r.Text("user"), question(n)) && !strings.Contains(r.Text(), answer(n))
}

// always is a script with one reply.
func always(reply model.Reply) model.Script {
	return func(*model.Request) model.Reply { return reply }
}

// firstThen is a script that gives one reply and is helpful from then on.
func firstThen(first model.Reply) model.Script {
	var used atomic.Bool
	return func(r *model.Request) model.Reply {
		if used.Swap(true) {
			return helpful(r)
		}
		return first
	}
}

// gate holds model calls until it is opened or their client hangs up.
type gate struct {
	reached atomic.Bool
	opened  chan struct{}
	open    func()
}

func newGate() *gate {
	g := &gate{opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	return g
}

func (g *gate) hold(r *model.Request) {
	g.reached.Store(true)
	select {
	case <-g.opened:
	case <-r.Context().Done():
	}
}

// holding is a helpful script that stops at the gate for question n.
func (g *gate) holding(n int) model.Script {
	return func(r *model.Request) model.Reply {
		if asks(r, n) {
			g.hold(r)
		}
		return helpful(r)
	}
}
