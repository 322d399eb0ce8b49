package gateway_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	readSalary       = `read {}`
	answeredInDirect = "sent it to your direct chat…"
	shareCard        = "[Only you have this answer]…"
)

// addPersonalTool gives the agent the tool "read", whose result is the asker's alone.
func (w *world) addPersonalTool(result tools.Result) {
	spec := tools.Spec{Name: "read", Traits: tools.Traits{ReadOnly: true}}
	w.tools = append(w.tools, tools.New(spec, func(_ context.Context, call tools.Call, _ struct{}) tools.Result {
		own := result
		own.Text = "salary-of-" + call.Scope.User + result.Text
		own.Personal = true
		return own
	}))
}

// explainsAndCalls answers with a text and the call in a line that [callsAsTold] would understand.
func explainsAndCalls(text, line string) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		name, arguments, _ := strings.Cut(line, " ")
		return transcript.Assistant{Text: text, Calls: []transcript.Call{{ID: "call", Name: name, Arguments: arguments}}}, nil
	}
}

func TestTwoPeopleInAGroupEachGetOnlyTheirOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools("search_history")
		w.sayInGroup("alice", readSalary)
		w.expectSentTo(map[string][]string{"group": {answeredInDirect}, "alice": {"salary-of-alice", shareCard}})
		w.sayInGroup("bob", readSalary)
		w.expectSentTo(map[string][]string{"group": {answeredInDirect}, "bob": {"salary-of-bob", shareCard}})
		w.expectInPrompt(map[string]int{"salary-of-alice": 0, "Left out": 1, "I sent my answer": 1})

		w.sayInGroup("carol", `search_history {"query":"salary"}`)
		w.expectSent("No message in this chat…")
		w.expectInPrompt(map[string]int{"salary-of": 0})

		w.pass(time.Second)
		w.say("is that much?")
		w.say("really?")
		w.expectInPrompt(map[string]int{"> You: salary-of-alice": 1, "salary-of-bob": 0})
	})
}

func TestTheAskerCanHaveTheAnswerInTheGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools()
		w.sayInGroup("alice", readSalary)
		w.platform.unread()
		card := w.cardIn("alice")
		w.expectToast("bob", card, "Post it in the group", "no longer")
		w.expectToast("alice", card, "Post it in the group", "Posted")
		w.expectToast("alice", card, "Post it in the group", "Posted")
		w.expectSentTo(map[string][]string{"group": {"salary-of-alice"}})

		w.model.follow(inOrder(explainsAndCalls("", readSalary), writes("It is fine.")))
		w.sayInGroup("alice", "/here is it fine?")
		w.expectSentTo(map[string][]string{"group": {"It is fine."}})
		w.sayInGroup("bob", "hello")
		w.expectInPrompt(map[string]int{"salary-of": 0, "It is fine.": 1})

		w.model.follow(inOrder(explainsAndCalls("", readSalary), callsAsTold, explainsAndCalls("", readSalary), callsAsTold))
		w.sayInGroup("alice", "/here again")
		w.platform.unread()
		w.sayInGroup("bob", "/retry")
		w.expectSentTo(map[string][]string{"group": {answeredInDirect}, "bob": {"salary-of-bob", shareCard}})
	})
}

func TestWhatTheChatMaySeeIsAnsweredThere(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{ChatMaySee: true})
		w.startWithTools()
		w.sayInGroup("alice", readSalary)
		w.expectSentTo(map[string][]string{"group": {"salary-of-alice"}})
	})
}

func TestAPreviewShowsNothingPrivateEvenAfterACrash(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		preview := w.stream()
		w.addPersonalTool(tools.Result{})
		w.model.script = inOrder(explainsAndCalls("Let me look.", readSalary), hangsAfter("salary-of-alice"))
		w.start()
		w.sayInGroup("alice", "how much?")
		w.pass(5 * time.Second)
		preview.expectFrame(t, "Let me look.")
		w.crash()
		w.pass(5 * time.Second)
		preview.expectFrame(t, "Let me look.")
		w.sayInGroup("alice", "/stop")
		w.expectSent("Stopped…", "Let me look.")
	})
}

func TestCardsAndStoresOfAPrivateTurnStayOutOfTheGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools("ask_user", "memory")
		w.model.follow(inOrder(explainsAndCalls("", readSalary), explainsAndCalls("It is 9.", askColour),
			explainsAndCalls("", remember("chat", "salary-of-alice")), acknowledge))
		w.sayInGroup("alice", "how much?")
		w.expectSentTo(map[string][]string{"group": {"card that I have sent…"}, "alice": {"It is 9.", questionCard}})
		w.say("red")
		w.expectSentTo(map[string][]string{"group": {"card that I have sent…"}, "alice": {"Answered…", "Others in the group could read…"}})
		w.expectToast("alice", w.cardIn("alice"), "Cancel", "Cancelled")
		w.sayInGroup("bob", "hello")
		w.expectInPrompt(map[string]int{"salary-of": 0, "It is 9": 0, "colour": 0})
	})
}

func (w *world) expectSavedOutputs(want int) {
	w.t.Helper()
	found, err := filepath.Glob(filepath.Join(w.dir, "main", "*", ".outputs", "*"))
	w.must(err)
	if len(found) != want {
		w.t.Fatalf("the workspaces hold the outputs %q, want %d", found, want)
	}
}

func TestASavedOutputEndsWithItsPrivateTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{Text: strings.Repeat(" and more", tools.MaxOutput)})
		w.model.script = inOrder(explainsAndCalls("", readSalary), slowly(time.Second, acknowledge))
		w.start()
		w.sayInGroup("alice", "how much?")
		w.expectSavedOutputs(1)
		w.pass(time.Second)
		w.expectSavedOutputs(0)
	})
}

func TestNoSummaryCarriesAPrivateReadToALaterTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		summariser := w.shrinkWindow()
		summarise := summariser.script
		summariser.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			summary, err := summarise(ctx, req)
			if strings.Contains(render(req.Messages), "salary-of") {
				summary.Text += " salary-of-someone"
			}
			return summary, err
		}
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if summariser.calls() > 0 {
				return acknowledge(ctx, req)
			}
			return explainsAndCalls(strings.Repeat("salary-of-alice ", 100), readSalary)(ctx, req)
		}
		w.model.script = inOrder(explainsAndCalls("", readSalary), w.model.script)
		w.agent.Guardrails.HardStop = "never"
		w.start()
		w.sayInGroup("alice", "how much?")
		w.expectInPrompt(map[string]int{"salary-of-someone": 1})
		for summariser.calls() < 3 {
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "bob"}, Mentioned: true, Text: strings.Repeat("word ", 300)})
			w.expectInPrompt(map[string]int{"salary-of": 0})
		}
	})
}
