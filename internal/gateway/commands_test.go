package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// expectHistory checks which of people's earlier messages the model is shown when it is next asked.
func (w *world) expectHistory(want ...string) {
	w.t.Helper()
	w.say("?")
	var got []string
	for line := range strings.SplitSeq(w.model.prompt(), "\n") {
		if text, ok := strings.CutPrefix(line, "user: "); ok && text != "?" {
			got = append(got, text)
		}
	}
	w.say("/undo")
	w.platform.unread()
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		w.t.Fatalf("the model remembers %q, want %q", got, want)
	}
}

func TestStopEndsTheToolAndStaysStopped(t *testing.T) {
	for _, word := range []string{"/stop", "／STOP", "Stop!", "停止"} {
		t.Run(word, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				work := w.addTool("work", tools.Traits{Idempotent: true}, time.Hour)
				w.bot.Language = "en"
				w.model.script = callsThenEchoes("work")
				w.start()
				w.say("go")
				w.say("/queue later")
				w.say(word)
				w.expectSent("Stopped: “go”, at the tool “work”.\nWaiting messages of yours that I cancelled: 1.")
				if w.metric("gatewayd_turns_total", "stopped") != 1 || w.metric("gatewayd_turns_active") != 0 {
					t.Error("the turn is still running")
				}
				w.crash()
				w.model.script = echo
				w.say("stop")
				w.expectSent("re stop")
				if work.started() != 1 {
					t.Error("the tool ran again")
				}
			})
		})
	}
}

func TestStopWinsOverAnAnswerThatIgnoresIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			time.Sleep(time.Minute)
			return echo(ctx, req)
		}
		w.start()
		w.say("go")
		w.say("/stop")
		w.pass(time.Hour)
		w.expectSent("Stopped: “go”.")
	})
}

func TestReadOnlyCommandsOvertakeAFullPool(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 1
		w.model.script = slowly(time.Hour, echo)
		w.start()
		w.say("go")
		w.pass(time.Minute)
		for _, command := range []string{"/status", "/whoami", "/help all", "/history", "/usage", "/model", "/moa why"} {
			w.post(w.say(command)) // the second delivery is a duplicate
		}
		w.expectSent("Running: “go”, for 1m0s, at step 1.…", "`alice`…", "`/undo [n]` Forget…",
			"“go”…", "0 tokens in…", "The model is `main`…", "not set up…")
	})
}

func TestCommandThatChangesHistoryWaitsItsTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("a")
		w.say("/new")
		w.say("b")
		w.pass(2 * time.Minute)
		w.expectSent("re a", "Started afresh…", "re b")
		if prompt := w.model.prompt(); prompt != "user: b" {
			t.Error(prompt)
		}
	})
}

func TestUndoCutsByIDAmongLookAlikes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for _, text := range []string{"same", "other", "same", "same"} {
			w.say(text)
		}
		w.say("/undo")
		w.expectHistory("same", "other", "same")
		w.say("/undo 2")
		w.expectSent("- “same”\n- “other”…")
		w.expectHistory("same")
		w.say("/undo 9")
		w.say("/undo")
		w.say("/undo all")
		w.expectSent("- “same”…", "Nothing has been asked…", "`/undo [n]`…")
	})
}

func TestRetryAsksAgainWithoutTheAnswer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a")
		w.say("b")
		w.say("/retry")
		w.expectSent("re a", "re b", "re b")
		w.expectHistory("a", "b")
	})
}

func TestBranchesCanBeLeftAndResumed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a")
		w.say("b")
		w.say("/fork 1")
		w.say("c")
		w.expectSent("re a", "re b", "conversation 2, a copy. `/resume 1`…", "re c")
		w.expectHistory("a", "c")
		w.say("/new d")
		w.expectSent("Started afresh…", "re d")
		w.crash()
		w.say("/history")
		w.expectSent("conversation 3. Its latest requests, newest first:\n- “d”\n\nEarlier conversations:\n- `/resume 2` “c”…")
		w.say("/resume 1")
		w.expectHistory("a", "b")
		w.say("/resume")
		w.expectHistory("d")
		w.say("/resume 7")
		w.expectSent("no such conversation…")
	})
}

func TestStaleCommandIsRefusedButAStaleMessageIsNot(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for _, text := range []string{"你好", "/new", "/queue 在吗"} {
			w.post(chat.Message{Text: text, Created: time.Now().Add(-3 * time.Hour)})
		}
		w.expectSent("re 你好", "我没有执行 /new…", "re 在吗")
	})
}

func TestModelSwitchesOnlyAmongThoseAllowed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		big := w.addModel("big", echo)
		hidden := w.addModel("secret", echo)
		w.agent.Models = []string{"big"}
		w.start()
		w.say("/model secret")
		w.say("/model Big")
		w.say("a")
		w.expectSent("no model “secret”…", "the model is `big`…", "re a")
		w.stop()
		w.agent.Models = nil
		w.start()
		w.say("b")
		if big.calls() != 1 || hidden.calls() != 0 || w.model.calls() != 1 {
			t.Errorf("calls: big %d, secret %d, main %d", big.calls(), hidden.calls(), w.model.calls())
		}
	})
}

func TestAdvisorsAnswerTogetherForOneTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addModel("wise", slowly(50*time.Second, func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: "ADVICE"}, nil
		}))
		w.addModel("hung", slowly(time.Hour, echo))
		w.agent.Advisors = []string{"wise", "hung"}
		w.start()
		w.say("/moa why")
		w.pass(time.Minute)
		w.expectSent("Advisor wise:\nADVICE\n\nAdvisor hung gave no answer (timeout).\n\n" +
			"- Advisor wise: 69 tokens in, 2 out\n- Advisor hung: no answer (timeout)…")
		w.expectHistory("why")
	})
}

func TestLateStopSparesALaterRequest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("new work")
		w.post(chat.Message{Text: "/stop", Created: time.Now().Add(-5 * time.Minute)})
		w.pass(2 * time.Minute)
		w.expectSent("Nothing is running.", "re new work")
	})
}

func TestStopCancelsAWaitingRetry(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("dangerous")
		w.say("/retry")
		w.say("/stop")
		w.pass(2 * time.Minute)
		w.expectSent("Stopped…")
	})
}

func TestResumeDoesNotBringBackWhatWasUndone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for _, text := range []string{"secret", "/new", "/resume 1", "/undo", "/new", "/resume 1", "hi"} {
			w.say(text)
		}
		if strings.Contains(w.model.prompt(), "secret") {
			t.Errorf("the model is shown %q", w.model.prompt())
		}
	})
}

func TestNewKeepsItsMessagesAttachmentsAndQuote(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = acknowledge
		w.start()
		w.say("earlier")
		quoted := &chat.Message{ID: "q", Sender: chat.Person{ID: "bob"}, Text: "quoted words"}
		w.post(chat.Message{Text: "/new /undo is text here", Attachments: w.addFiles("a.txt"), Quotes: "q", Quoted: quoted})
		w.expectSent("ok", "Started afresh…", "ok")
		w.expectInPrompt(map[string]int{"earlier": 0, "/new": 0, "/undo is text here": 1, "A.TXT": 1, "quoted words": 1})

		w.post(chat.Message{Text: "/new", Attachments: w.addFiles("b.txt")})
		w.pass(w.bot.BatchWindow)
		w.expectSent("Started afresh…", "ok")
		w.expectInPrompt(map[string]int{"A.TXT": 0, "B.TXT": 1})

		// Quoting the bot is one way to address it in a group, so a quote alone asks nothing.
		w.post(chat.Message{Text: "/new", Quotes: "q", Quoted: quoted})
		w.expectSent("Started afresh…")
	})
}
