package llm

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/transcript"
)

func limited(wait time.Duration) fakeAttempt {
	return says().then(Outcome{}, &Error{Kind: RateLimit, RetryAfter: wait})
}

func final(kind ErrorKind) fakeAttempt {
	return says().then(Outcome{}, &Error{Kind: kind, Final: true})
}

func TestAttempts(t *testing.T) {
	const s = time.Second
	ok, cut := says("ok"), says("par").then(Outcome{}, &Error{Kind: NoResponse})
	thinks := fakeAttempt(func(_ context.Context, _ Prompt, emit func(Delta)) (Outcome, error) {
		emit(Delta{Reasoning: "hmm"})
		return Outcome{}, nil
	})
	keys := func(keys ...string) map[string]Config { return map[string]Config{"a": {APIKeys: keys}} }
	ring := map[string]Config{"a": {Fallback: []string{"a", "b"}}, "b": {Fallback: []string{"a", "c"}}, "c": {Fallback: []string{"b"}}}
	many := map[string]Config{"a": {APIKeys: slices.Repeat([]string{"1"}, 20), Fallback: []string{"b"}}, "b": {}}

	for name, tt := range map[string]struct {
		models      map[string]Config
		script      script
		routes      string
		text        string
		kind        ErrorKind
		least, most time.Duration
	}{
		"a cut stream":      {keys(), script{"a": {cut, ok}}, "a a", "ok", "", s / 4, s / 2},
		"Retry-After":       {keys(), script{"a": {limited(7 * s), ok}}, "a a", "ok", "", 7 * s, 8 * s},
		"too long a wait":   {keys(), script{"a": {limited(time.Hour)}}, "a", "", RateLimit, 0, 0},
		"waits add up":      {keys(), script{"a": {limited(40 * s)}}, "a a a", "", RateLimit, 80 * s, 90 * s},
		"hopeless":          {keys(), script{"a": {cut, fails(Overloaded)}}, "a a a a a", "par", Overloaded, 3 * s, 8 * s},
		"empty":             {keys(), script{"a": {says(" ")}}, "a a a a a", "", NoResponse, 3 * s, 8 * s},
		"only reasoning":    {keys(), script{"a": {thinks, ok}}, "a a", "ok", "", 0, s},
		"capped in thought": {keys(), script{"a": {thinks.then(Outcome{Truncated: true}, nil)}}, "a", "", OutputCap, 0, 0},
		"capped at nothing": {keys(), script{"a": {says().then(Outcome{Truncated: true}, nil)}}, "a", "", Overflow, 0, 0},
		"endless":           {keys(), script{"a": {says("par", strings.Repeat("a", maxOutput))}}, "a", "par", OutputCap, 0, 0},
		"silent":            {keys(), script{"a": {hangs}}, "a a", "", Timeout, 360 * s, 360 * s},
		"the only key":      {keys("1"), script{"a1": {fails(Auth)}}, "a1", "", Auth, 0, 0},
		"the next key": {keys("1", "2", "3", "4"), script{"a1": {fails(Auth)}, "a2": {fails(Quota)}, "a3": {limited(s)}, "a4": {ok}},
			"a1 a2 a3 a4", "ok", "", 0, 0},
		"every key refused": {keys("1", "2"), script{"a1": {fails(Auth)}, "a2": {fails(Auth)}}, "a1 a2", "", NoUsableKey, 0, 0},
		"every key spent":   {keys("1", "2"), script{"a1": {fails(Quota)}, "a2": {fails(Quota)}}, "a1 a2", "", Quota, 0, 0},
		"the soonest key":   {keys("1", "2"), script{"a1": {limited(9 * s), ok}, "a2": {limited(30 * s)}}, "a1 a2 a1", "ok", "", 9 * s, 10 * s},
		"fallbacks":         {ring, script{"a": {fails(Quota)}, "b": {limited(30 * s)}, "c": {ok}}, "a b c", "ok", "", 0, 0},
		"silent, with help": {ring, script{"a": {hangs}, "b": {ok}}, "a b", "ok", "", 180 * s, 180 * s},
		"one budget": {ring, script{"a": {fails(Overloaded)}, "b": {cut}, "c": {fails(RateLimit)}}, "a a a b b b c c c c", "par",
			Overloaded, 3 * s, 7 * s},
		"a turn for each":    {many, script{"a1": {fails(Auth)}, "b": {ok}}, strings.Repeat("a1 ", 9) + "b", "ok", "", 0, 0},
		"told not to retry":  {ring, script{"a": {final(Overloaded)}, "b": {final(RateLimit)}, "c": {ok}}, "a b c", "ok", "", 0, 0},
		"overflow is final":  {ring, script{"a": {fails(Overflow)}}, "a", "", Overflow, 0, 0},
		"so is a moderation": {ring, script{"a": {fails(Moderation)}}, "a", "", Moderation, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, started := newFakeCatalog(tt.models, tt.script), time.Now()
				answer, err := f.ask(t, Request{})
				took, routes := time.Since(started), f.takeRoutes()
				if answer.Text != tt.text || KindOf(err) != tt.kind || routes != tt.routes || took < tt.least || took > tt.most {
					t.Errorf("got %q, %v by %q in %v", answer.Text, err, routes, took)
				}
				if answer.Incomplete != (tt.text == "par") {
					t.Errorf("got %+v", answer)
				}
			})
		})
	}
}

// expect asks once and checks how that went.
func (f *fakeCatalog) expect(t *testing.T, routes string, kind ErrorKind) {
	t.Helper()
	_, err := f.ask(t, Request{})
	if got := f.takeRoutes(); got != routes || KindOf(err) != kind {
		t.Errorf("got %v by %q, want %q by %q", err, got, kind, routes)
	}
}

func TestKeysCoolDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeCatalog(map[string]Config{"a": {APIKeys: []string{"1", "2"}}},
			script{"a1": {fails(Auth), fails(Auth), says("ok")}, "a2": {says("ok")}})
		for _, coolDown := range []time.Duration{5 * time.Second, 10 * time.Second} {
			f.expect(t, "a1 a2", "")
			time.Sleep(coolDown - time.Millisecond)
			f.expect(t, "a2", "")
			time.Sleep(time.Millisecond)
		}
		f.expect(t, "a1", "")
	})
}

func TestAnExhaustedKeyCoolsDownUntilItsReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spent := says().then(Outcome{}, &Error{Kind: Quota, RetryAfter: 3 * time.Hour})
		f := newFakeCatalog(map[string]Config{"a": {APIKeys: []string{"1", "2"}}}, script{"a1": {spent, says("ok")}, "a2": {says("ok")}})
		f.expect(t, "a1 a2", "")
		time.Sleep(3*time.Hour - time.Second)
		f.expect(t, "a2", "")
		time.Sleep(time.Second)
		f.expect(t, "a1", "")
	})
}

func TestTheLastKeySurvivesAStrayRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowly := func(context.Context, Prompt, func(Delta)) (Outcome, error) {
			time.Sleep(time.Second)
			return Outcome{}, &Error{Kind: Auth}
		}
		f := singleModel(Config{}, slowly, slowly, slowly, says("ok"), fails(Auth), fails(Auth), fails(Auth), says("ok"))
		var together sync.WaitGroup
		for range 3 {
			together.Go(func() { _, _ = f.ask(t, Request{}) })
		}
		together.Wait()
		f.expect(t, "a a a a", "")
		for range maxAuthFailures {
			f.expect(t, "a", Auth)
		}
		f.expect(t, "", NoUsableKey)
		time.Sleep(20 * time.Second)
		f.expect(t, "a", "")
	})
}

func TestAModelThatIsDownGoesLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeCatalog(map[string]Config{"a": {Fallback: []string{"b"}}, "b": {}}, script{"a": {hangs, says("ok")}, "b": {says("ok")}})
		f.expect(t, "a b", "")
		f.expect(t, "b", "")
		time.Sleep(downFor)
		f.expect(t, "a", "")
	})
}

func TestOnlyContentResetsTheIdleTimeout(t *testing.T) {
	for delta, want := range map[Delta]ErrorKind{{Text: "a"}: "", {Reasoning: "a"}: "", {OtherBytes: 1}: "", {}: Timeout} {
		synctest.Test(t, func(t *testing.T) {
			_, err := singleModel(Config{IdleTimeout: 2 * time.Second}, func(ctx context.Context, _ Prompt, emit func(Delta)) (Outcome, error) {
				for range 9 {
					time.Sleep(time.Second)
					emit(delta)
				}
				emit(Delta{Text: "ok"})
				return Outcome{}, ctx.Err()
			}).ask(t, Request{})
			if KindOf(err) != want {
				t.Errorf("a trickle of %+v gave %v", delta, err)
			}
		})
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		f, started := singleModel(Config{}, limited(time.Minute)), time.Now()
		if _, err := f.Model("a").Complete(ctx, Request{}); KindOf(err) != Cancelled || time.Since(started) != time.Second ||
			f.takeRoutes() != "a" {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
	})
}

func TestReasoningWithoutAnOpeningTagIsShownOnlyOnce(t *testing.T) {
	f := singleModel(Config{}, says("hmm", "</think>", "o", "k"))
	for _, want := range [][]string{{"hmm", "o", "ok"}, {"o", "ok"}} {
		var previews []string
		answer, err := f.ask(t, Request{OnText: func(soFar string) { previews = append(previews, soFar) }})
		if err != nil || answer.Text != "ok" || answer.Reasoning.Text != "hmm" || !slices.Equal(previews, want) {
			t.Errorf("got %+v, %v after %q", answer, err, previews)
		}
	}
}

func TestCallsOfATruncatedAnswer(t *testing.T) {
	calls := []transcript.Call{{ID: "x", Name: "f"}, {ID: "x", Name: "f"}, {Name: "f", Arguments: `{"cut`}}
	answer, err := singleModel(Config{}, says().then(Outcome{Calls: calls, Truncated: true}, nil)).ask(t, Request{})
	ids := map[string]bool{"": true}
	for _, call := range answer.Calls {
		ids[call.ID] = true
	}
	if err != nil || !answer.Incomplete || len(ids) != 4 || !ids["x"] {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestALongPromptExplainsAVagueFailure(t *testing.T) {
	for _, vague := range []fakeAttempt{says(), says().then(Outcome{}, &Error{Kind: BadRequest, Status: 400, Objection: Unexplained})} {
		if _, err := singleModel(Config{ContextWindow: 1024}, vague).ask(t, Request{System: strings.Repeat("长", 1100)}); KindOf(err) != Overflow {
			t.Errorf("got %v", err)
		}
	}
}

func TestHistoryThatCrashesTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := singleModel(Config{ReasoningReplay: "preserve"}, func(ctx context.Context, prompt Prompt, emit func(Delta)) (Outcome, error) {
			if prompt.Messages[1].Reasoning.Text != "" {
				return Outcome{}, &Error{Kind: Overloaded, Status: 500}
			}
			return says("ok")(ctx, prompt, emit)
		})
		history := []transcript.Message{{Role: transcript.RoleAssistant, Text: "a", Reasoning: transcript.Reasoning{Text: "hmm"}}}
		if _, err := f.ask(t, Request{Messages: history}); err != nil {
			t.Error(err)
		}
	})
}

func TestASilentlyCutPromptIsLogged(t *testing.T) {
	f := singleModel(Config{}, says("ok").then(Outcome{Usage: transcript.Usage{Input: 4096, Output: 1}}, nil))
	for _, tt := range []struct{ tokens, warnings int }{{6000, 0}, {20000, 1}, {20000, 1}} {
		if _, err := f.ask(t, Request{System: strings.Repeat("长", tt.tokens)}); err != nil || f.logs.Len() != tt.warnings {
			t.Errorf("%+v: got %v and %v", tt, err, f.logs.All())
		}
	}
}

func TestErrorsAreRedacted(t *testing.T) {
	echo := &Error{Kind: Auth, Detail: "hunter22,\nswordfish, sk-abc***xyz, org-8d7f6g5h " + strings.Repeat("长", 999)}
	f := newFakeCatalog(map[string]Config{"a": {APIKeys: []string{"hunter22"}, Headers: []string{"X-Auth: Token swordfish"}}},
		script{"ahunter22": {says().then(Outcome{}, echo)}})
	_, err := f.ask(t, Request{})
	if got := err.Error(); !strings.HasPrefix(got, "auth: [redacted], [redacted], [redacted], [redacted] 长") || len(got) > 700 {
		t.Errorf("got %q", got)
	}
}
