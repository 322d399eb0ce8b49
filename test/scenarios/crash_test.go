package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestDuplicateEvent(t *testing.T) { onBothStores(t, duplicateEvent) }

func duplicateEvent(t *testing.T, store storeURL) {
	s := start(t, rig.Options{Config: rig.Config{"store.url": store(t)}})
	posted := s.dm.Say(question(1))
	posted.Duplicate()
	s.await(s.dm, 1, patience)
	posted.Duplicate()
	s.answeredOnce(s.dm, 1)
}

func TestDuplicateEventAcrossRestart(t *testing.T) { onBothStores(t, duplicateEventAcrossRestart) }

func duplicateEventAcrossRestart(t *testing.T, store storeURL) {
	s := start(t, rig.Options{Config: rig.Config{"store.url": store(t)}})
	posted := s.dm.Say(question(1))
	s.answeredOnce(s.dm, 1)
	s.killAndRestart()
	posted.Duplicate()
	s.settle(s.dm)
	s.ask(2) // the restarted gateway is at work, so it has had its chance to repeat itself
	s.answeredOnce(s.dm, 1)
}

func TestKillWhileThinking(t *testing.T) { onBothStores(t, killWhileThinking) }

func killWhileThinking(t *testing.T, store storeURL) {
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) {
		g := newGate()
		s := start(t, rig.Options{Script: g.holding(1), Streaming: streaming, Config: rig.Config{"store.url": store(t)}})
		s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
		s.Kill()
		g.open()
		s.must(s.Start())
		s.answeredOnce(s.dm, 1)
	})
}

// crowd is many direct chats; question n belongs to chat n modulo their number.
type crowd []*feishu.Chat

func (s *scene) newCrowd(size int) (c crowd) {
	for i := range size {
		c = append(c, s.App.Direct(fmt.Sprint("user", i)))
	}
	return c
}

func (c crowd) chat(n int) *feishu.Chat { return c[n%len(c)] }

// tally sorts the first count questions by how often they are answered.
func (c crowd) tally(count int) (lost, duplicated []int) {
	for n := range count {
		switch strings.Count(botText(c.chat(n).Messages()), answer(n)) {
		case 0:
			lost = append(lost, n)
		case 1:
		default:
			duplicated = append(duplicated, n)
		}
	}
	return lost, duplicated
}

func (s *scene) allAnsweredOnce(c crowd, count int) {
	s.t.Helper()
	s.awaitAnswers(c, count)
	settle(quiet, func() int { return len(s.Model.Requests()) })
	lost, duplicated := c.tally(count)
	s.figure("%d lost, %d duplicated of %d", len(lost), len(duplicated), count)
	if wrong := append(lost, duplicated...); len(wrong) > 0 {
		s.fail(c.chat(wrong[0]), "never answered: %v\nanswered more than once: %v", lost, duplicated)
	}
}

// awaitAnswers waits until the first count questions have been answered, or no further answer comes.
func (s *scene) awaitAnswers(c crowd, count int) {
	for range count {
		lost, _ := c.tally(count)
		if len(lost) == 0 || !eventually(patience, func() bool { now, _ := c.tally(count); return len(now) < len(lost) }) {
			return
		}
	}
}

func TestKillStorm(t *testing.T) { onBothStores(t, killStorm) }

func killStorm(t *testing.T, store storeURL) {
	const messages, chats, killEvery, sentWhileDown = 200, 50, 36, 4
	s := start(t, rig.Options{Config: rig.Config{"store.url": store(t)}, Script: func(r *model.Request) model.Reply {
		reply := helpful(r)
		reply.Delay = time.Duration(100+r.Number%5*100) * time.Millisecond
		return reply
	}})
	c := s.newCrowd(chats)
	for n := range messages {
		c.chat(n).Say(question(n))
		switch {
		case n < killEvery:
		case n%killEvery == 0:
			// A turn that three kills cut off is rightly set aside. On a slow machine one would be, unless the third kill waits.
			s.awaitAnswers(c, n-2*killEvery+1)
			s.Kill()
		case n%killEvery == sentWhileDown:
			s.must(s.Start())
		}
		time.Sleep(40 * time.Millisecond)
	}
	s.allAnsweredOnce(c, messages)
}

func TestTermMidTurn(t *testing.T) { onBothStores(t, termMidTurn) }

func termMidTurn(t *testing.T, store storeURL) {
	t.Parallel()
	scenario := func(t *testing.T, modelFinishes bool) {
		g := newGate()
		s := start(t, rig.Options{Script: g.holding(1), Config: rig.Config{"store.url": store(t), "gateway.drain_timeout": "5s"}})
		const grace = 10 * time.Second
		s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
		if modelFinishes {
			time.AfterFunc(2*time.Second, g.open)
		}
		signalled := time.Now()
		if err := s.Stop(grace); err != nil {
			s.fail(s.dm, "%v", err)
		}
		s.figure("exited in %v", time.Since(signalled).Round(100*time.Millisecond))
		g.open()
		s.must(s.Start())
		s.answeredOnce(s.dm, 1)
	}
	t.Run("model_finishes", func(t *testing.T) { scenario(t, true) })
	t.Run("model_hangs", func(t *testing.T) { scenario(t, false) })
}
