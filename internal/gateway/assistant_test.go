package gateway_test

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/messages"
	"gatewayd/internal/gateway/questions"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/ask"
	"gatewayd/internal/tools/history"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/message"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/transcript"
)

// assistantTools makes the agent's tools that use the store.
func (w *world) assistantTools() []tools.Tool {
	return slices.DeleteFunc([]tools.Tool{
		memory.New(memory.Config{MaxFacts: 3, MaxFactLength: 40}, w.store.Memories()), history.New(w.store),
		ask.New(questions.Service{Store: w.store, Bots: w.directory.Bot}), message.New(messages.Service{Store: w.store, Bots: w.directory.Bot}),
		schedule.New(schedule.Config{TimeZone: "UTC", MaxPerPerson: 2, MinInterval: 10 * time.Second}, w.calendar, w.store.Schedules()),
	}, func(tool tools.Tool) bool { return !slices.Contains(w.agent.Tools, tool.Spec().Name) })
}

// startWithTools starts an agent with these tools, whose model calls them as it is told.
func (w *world) startWithTools(names ...string) {
	w.agent.Tools = names
	w.bot.Admins = []string{"root"}
	w.model.script = callsAsTold
	w.start()
}

var toolRequest = regexp.MustCompile(`^(?:\[\w+\] )?(\w+) (\{.*\})`)

// callsAsTold is a script that makes the call named in a line such as `memory {"action":…}`,
// and answers with its result. It repeats any other line.
func callsAsTold(_ context.Context, req llm.Request) (transcript.Assistant, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == transcript.RoleTool {
		return repeatsResult(last), nil
	}
	line, _, _ := strings.Cut(last.Text, "\n")
	if call := toolRequest.FindStringSubmatch(line); call != nil {
		return transcript.Assistant{Calls: []transcript.Call{{ID: "call", Name: call[1], Arguments: call[2]}}}, nil
	}
	return transcript.Assistant{Text: line}, nil
}

// repeatsResult answers with a tool's result, without the gateway's note.
func repeatsResult(result transcript.Message) transcript.Assistant {
	return transcript.Assistant{Text: strings.TrimSuffix(result.Text, "\n\n"+transcript.PrivateNote)}
}

func remember(scope, text string) string {
	return fmt.Sprintf(`memory {"action":"remember","scope":%q,"text":%q}`, scope, text)
}

func TestAFactIsShownOnlyInItsScope(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory")
		w.say(remember("person", "zebra"))
		w.sayInGroup("alice", remember("chat", "okapi"))
		w.sayAs("root", remember("everyone", "tapir"))
		w.expectSent("id 1…", "id 2…", "id 3…")
		w.say(remember("everyone", "yak"))
		w.sayInGroup("alice", remember("person", "yak"))
		w.expectSent("only an admin…", "only from their direct chat…")
		w.say("/new")
		w.sayInGroup("alice", "/new")

		w.say("hello")
		w.expectInPrompt(map[string]int{"from alice, 2000-01-01): zebra": 1, "okapi": 0, "tapir": 1, "yak": 0})
		w.sayInGroup("alice", "hello")
		w.expectInPrompt(map[string]int{"zebra": 0, "okapi": 1, "tapir": 1})
		w.sayAs("bob", "hello")
		w.expectInPrompt(map[string]int{"zebra": 0, "okapi": 0, "tapir": 1})
	})
}

func TestMemoryIsBounded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory")
		for _, text := range []string{strings.Repeat("长", 41), " ", strings.Repeat("长", 40), "two\n- lines", "three", "Three.", "four"} {
			w.say(remember("person", text))
		}
		w.expectSent("has 41…", "has 0…", "id 1…", "id 2…", "id 3…", "id 3…", "full, with 3 facts…")
		w.expectInPrompt(map[string]int{"): two - lines": 1})
	})
}

func TestMemoryCommandListsAndForgets(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory")
		w.say(remember("person", "*zebra*"))
		w.say(remember("person", "okapi"))
		w.sayAs("root", remember("everyone", "tapir"))
		w.say("/new")
		w.say("hello")
		w.platform.unread()

		w.say("/memory")
		w.expectSent("**For you alone**\n- `#1` \\*zebra\\* (alice, …")
		w.sayAs("root", "/memory forget 1")
		w.sayInGroup("alice", "/memory forget 1")
		w.say("/memory forget 3")
		w.say("/memory forget zebra")
		w.say("/memory forget #1")
		w.expectSent("no #1 here…", "no #1 here…", "Only an admin…", "`/memory [forget…", "Forgot #1.")
		w.say("hello")
		w.expectInPrompt(map[string]int{"zebra": 0, "okapi": 1, "tapir": 1})
		w.say("/memory forget all")
		w.say(`memory {"action":"forget","id":3}`)
		w.expectSent("hello", "1 in all…", "only an admin…")
		w.expectInPrompt(map[string]int{"okapi": 0, "tapir": 1})
	})
}

func TestEachPromptBeginsWithTheOneBefore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.tools = append(w.tools, skill.New(skill.Library{Skills: []skill.Skill{{Name: "pdf", Description: "Fill in forms."}}}))
		w.startWithTools("memory", "schedule", skill.Name)
		for _, text := range []string{"hello", remember("chat", "zebra"), "and now?", remember("chat", "okapi"), "well?"} {
			w.sayInGroup("alice", text)
			w.stop()
			w.pass(time.Hour)
			w.start()
			w.sayInGroup("bob", "me too")
		}
		for i, req := range w.model.whole[1:] {
			before := w.model.whole[i]
			sameSetup := req.System == before.System && reflect.DeepEqual(req.Tools, before.Tools)
			if !sameSetup || !reflect.DeepEqual(req.Messages[:len(before.Messages)], before.Messages) {
				t.Fatalf("%s\n%s\n\ndoes not begin with\n\n%s\n%s", req.System, render(req.Messages), before.System, render(before.Messages))
			}
		}
		w.expectInPrompt(map[string]int{"): zebra": 1, "): okapi": 1})

		w.platform.unread()
		w.say("/skills")
		w.expectSent("- **pdf**: Fill in forms…")
		if system := w.model.requests[0].System; !strings.HasSuffix(system, "- pdf: Fill in forms.") {
			t.Errorf("the system prompt is %q", system)
		}
	})
}

func TestFactsOutliveASummaryAndStayOutOfIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Compression.Model = "summariser"
		summariser := w.addModel("summariser", func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: summaryHeadings + "They chatted."}, nil
		})
		w.model.window = 4000
		w.startWithTools("memory")
		w.sayAs("root", remember("everyone", "tapir"))
		for range 12 {
			w.say(strings.Repeat("word ", 200))
			w.expectInPrompt(map[string]int{"tapir": 1})
		}
		w.expectInPrompt(map[string]int{"They chatted.": 1})
		for _, req := range summariser.requests {
			if strings.Contains(render(req.Messages), "tapir") {
				t.Error("a summary could keep the fact after it is forgotten")
			}
		}
	})
}

func TestSearchFindsEarlierMessagesOfThisChatOnly(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("search_history")
		w.say("我们决定把发布会改到周五")
		w.say("/new")
		w.say("发布会取消了")
		w.say("/undo")
		w.platform.unread()

		const search = `search_history {"query":"发布会"}`
		w.sayAs("root", search)
		w.sayInGroup("alice", search)
		w.say(search)
		w.expectSent("No message in this chat…", "No message in this chat…", "the person: 我们决定把发布会改到周五…")
		w.expectInPrompt(map[string]int{"取消": 0})
	})
}

func TestErasureTakesAPersonsFactsAndJobs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory", "schedule")
		w.sayAs("root", remember("person", "zebra one"))
		w.sayAs("root", remember("everyone", "zebra two"))
		w.sayInGroup("root", remember("chat", "zebra three"))
		w.sayInGroup("bob", remember("chat", "okapi"))
		w.sayAs("root", create(`"every":"10s"`, "zebra four"))
		w.say("hello") // in a chat where root has never written
		w.sayAs("root", "/memory forget 2")

		if got := w.erase("root"); got.Memories != 2 || got.Schedules != 1 {
			t.Errorf("got %+v", got)
		}
		if w.onDisk("zebra") {
			t.Error("root's words are still on disk")
		}
		w.pass(15 * time.Second)
		w.sayInGroup("bob", "hello")
		w.expectSent("[bob] hello")
		w.expectInPrompt(map[string]int{"): okapi": 1, "zebra": 0})
	})
}

func TestErasureTakesAPersonOutOfOthersSearchResults(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("search_history")
		w.sayInGroup("alice", "my diagnosis is zebra-fever")
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			answer, err := callsAsTold(ctx, req)
			answer.Text = "I looked."
			return answer, err
		}
		w.post(chat.Message{
			Chat: "group", Thread: "topic", Sender: chat.Person{ID: "bob"}, Mentioned: true,
			Text: `search_history {"query":"diagnosis"}`,
		})
		w.expectInPrompt(map[string]int{"alice: my diagnosis is zebra-fever": 1})
		if got := w.erase("alice"); got.Quotes != 1 || w.onDisk("zebra") {
			t.Errorf("got %+v; her words are on disk: %v", got, w.onDisk("zebra"))
		}
	})
}

func TestStatelessTurnsKeepFactsAndSetNoJobs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory", "schedule")
		for _, step := range [][2]string{
			{remember("person", "zebra"), "id 1"}, {remember("person", "okapi"), "id 2"}, {create(`"in":"1h"`, "tea"), "from no chat"},
		} {
			farewell, err := w.gateway.RunStateless(t.Context(), turns.StatelessTurn{
				Bot: w.gateway.Bot("main"), History: []turns.HistoryMessage{{Role: transcript.RoleUser, Text: step[0]}}, OnText: func(string) {},
			})
			w.must(err)
			if !strings.Contains(farewell.Answer, step[1]) {
				t.Errorf("got %q, want %q", farewell.Answer, step[1])
			}
		}
		w.expectInPrompt(map[string]int{"zebra": 1, "okapi": 1})
	})
}

func TestSearchSkipsWhatTheOperatorTruncated(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("search_history")
		w.say("zebra")
		w.must(w.gateway.Truncate(t.Context(), gateway.Jump{Conversation: w.conversationIn("alice").ID}, chat.Operator))
		w.say(`search_history {"query":"zebra"}`)
		w.expectSent("zebra", "No message…")
	})
}
