package gateway_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// A streamingPlatform remembers the text of its previews' latest frame.
type streamingPlatform struct {
	*platform
	frameMu sync.Mutex
	frame   string
}

func (p *streamingPlatform) Preview(chat.PreviewOptions) chat.Preview { return p }

func (p *streamingPlatform) Show(_ context.Context, f chat.Frame) error {
	p.frameMu.Lock()
	defer p.frameMu.Unlock()
	p.frame = f.Text
	return nil
}

func (p *streamingPlatform) expectFrame(t *testing.T, want string) {
	t.Helper()
	p.frameMu.Lock()
	defer p.frameMu.Unlock()
	if p.frame != want {
		t.Fatalf("the preview shows %q, want %q", p.frame, want)
	}
}

func (w *world) stream() *streamingPlatform {
	p := &streamingPlatform{platform: w.platform}
	w.adapter = p
	w.bot.Streaming = true
	return p
}

// inOrder gives each model call to the next script, and all further calls to the last.
func inOrder(scripts ...script) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		next := scripts[0]
		if len(scripts) > 1 {
			scripts = scripts[1:]
		}
		return next(ctx, req)
	}
}

// writes answers with a text and calls of the named tools.
func writes(text string, tools ...string) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		answer := calling(tools...)
		answer.Text = text
		return answer, nil
	}
}

// hangsAfter streams a text and then writes no more.
func hangsAfter(text string) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		req.OnText(text)
		<-ctx.Done()
		return transcript.Assistant{}, &llm.Error{Kind: llm.Cancelled}
	}
}

func failsWith(kind llm.ErrorKind) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{}, &llm.Error{Kind: kind}
	}
}

func TestTheReplyHoldsTheTextOfEveryRound(t *testing.T) {
	const nothingAdded = "(The model had nothing more to say. If something is missing, please ask again.)"
	for name, tt := range map[string]struct {
		scripts []script
		reply   string
		calls   int
	}{
		"beside a call":       {[]script{writes("Plan.", "save"), writes("Noted.")}, "Plan.\n\nNoted.", 2},
		"repeated":            {[]script{writes("Plan.", "save"), writes("Plan.", "look"), writes("Plan. Noted.")}, "Plan. Noted.", 3},
		"in open code":        {[]script{writes("```sh\nls", "save"), writes("Noted.")}, "```sh\nls\n```\n\nNoted.", 2},
		"before a failure":    {[]script{writes("Plan.", "save"), failsWith(llm.Quota)}, "Plan.\n\nI could not answer…", 2},
		"answer, then empty":  {[]script{writes("Plan.", "save"), writes("")}, "Plan.", 2},
		"reading, then empty": {[]script{writes("I will look.", "look"), writes(""), writes("Found.")}, "I will look.\n\nFound.", 3},
		"always empty":        {[]script{writes("", "save"), writes("")}, nothingAdded, 3},
		"control word alone":  {[]script{writes("NO_REPLY"), writes("Hello.")}, "Hello.", 2},
		"control word at end": {[]script{writes("NO_REPLY", "save"), writes("Done.\n\n**NO_REPLY**")}, "Done.", 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addTool("save", tools.Traits{Idempotent: true}, 0)
				w.addTool("look", tools.Traits{ReadOnly: true, Idempotent: true}, 0)
				w.model.script = inOrder(tt.scripts...)
				w.start()
				w.say("plan my move")
				w.expectSent(tt.reply)
				if w.model.calls() != tt.calls {
					t.Errorf("%d model calls, want %d", w.model.calls(), tt.calls)
				}
			})
		})
	}
}

func TestStreamedTextStaysWhereItWasCut(t *testing.T) {
	const read = "Plan.\n\nStep one\n\n"
	for name, tt := range map[string]struct {
		then     script
		act      func(*world)
		sent     []string
		replaced bool
	}{
		"stop": {then: writes("ok"), act: func(w *world) { w.say("/stop") }, sent: []string{"Stopped…", read + "(Stopped here.)"}},
		"interrupt": {
			then: writes("Both."), act: func(w *world) { w.say("and this") }, sent: []string{read + "(Interrupted here by a new message.)\n\nBoth."},
		},
		"time limit": {then: writes("Late."), act: func(w *world) { w.pass(time.Hour) }, sent: []string{read + "(Cut off here.)\n\nLate."}},
		"crash, then a failure": {
			then: inOrder(failsWith(llm.Quota), writes("ok")), act: (*world).crash, sent: []string{read + "(Cut off here.)\n\nI could not…"},
		},
		"crash, then a retry": {then: writes("First step."), act: (*world).crash, sent: []string{"Plan.\n\nFirst step."}, replaced: true},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				preview := w.stream()
				w.addTool("save", tools.Traits{}, 0)
				w.model.script = inOrder(writes("Plan.", "save"), hangsAfter("Step one\nNO_RE"), tt.then)
				w.start()
				w.say("plan my move")
				w.pass(2 * time.Second)
				preview.expectFrame(t, "Plan.\n\nStep one")
				tt.act(w)
				w.expectSent(tt.sent...)

				w.say("next")
				if prompt := w.model.prompt(); strings.Contains(prompt, "assistant: Step one\n\n(") == tt.replaced {
					t.Errorf("the next prompt is:\n%s", prompt)
				}
				if left := w.dump()["shown_texts"]; left != "" {
					t.Errorf("the store still holds %q", left)
				}
			})
		})
	}
}

func TestTextThatNobodyReadIsNotKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.stream()
		w.bot.Streaming = false
		w.model.script = inOrder(hangsAfter("Step one"), writes("Both."))
		w.start()
		w.say("plan my move")
		w.pass(2 * time.Second)
		w.say("and this")
		w.expectSent("Both.")
	})
}

func TestAnExplanationComesOnceBeforeItsApprovalCard(t *testing.T) {
	for command, sent := range map[string][]string{
		"/approve": {"deploy…", "Approved", "Deployed."},
		"/stop":    {"waiting for approval of…", "deploy…"},
	} {
		t.Run(command[1:], func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.stream()
				w.bot.Admins = []string{"alice"}
				w.addTool("deploy", tools.Traits{}, 0).spec.Approval = true
				w.model.script = inOrder(writes("This restarts the shop.", "deploy"), writes("Deployed."))
				w.start()
				w.say("go ahead")
				w.expectSent("This restarts the shop.", "deploy…")
				w.crash()
				w.say(command)
				w.expectSent(sent...)
			})
		})
	}
}
