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
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/history"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/transcript"
)

// keptTools makes those of the agent's tools that stand on the store.
func (w *world) keptTools() []tools.Tool {
	return slices.DeleteFunc([]tools.Tool{
		memory.New(memory.Config{MaxFacts: 3, MaxFactLength: 40}, w.store.Memories()), history.New(w.store),
		schedule.New(schedule.Config{TimeZone: "UTC", MaxPerPerson: 2, MinInterval: 10 * time.Second}, w.store.Schedules()),
	}, func(tool tools.Tool) bool { return !slices.Contains(w.agent.Tools, tool.Spec().Name) })
}

// startKeeping starts an obedient agent with these tools.
func (w *world) startKeeping(names ...string) {
	w.agent.Tools, w.bot.Admins, w.model.script = names, []string{"root"}, obedient
	w.start()
}

var order = regexp.MustCompile(`^(?:\[\w+\] )?(\w+) (\{.*\})`)

// obedient takes a line such as `memory {"action":…}` for a call, and answers with its result. It repeats any other line.
func obedient(_ context.Context, req llm.Request) (transcript.Assistant, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == transcript.RoleTool {
		return transcript.Assistant{Text: last.Text}, nil
	}
	line, _, _ := strings.Cut(last.Text, "\n")
	if call := order.FindStringSubmatch(line); call != nil {
		return transcript.Assistant{Calls: []transcript.Call{{ID: "call", Name: call[1], Arguments: call[2]}}}, nil
	}
	return transcript.Assistant{Text: line}, nil
}

func remember(scope, text string) string {
	return fmt.Sprintf(`memory {"action":"remember","scope":%q,"text":%q}`, scope, text)
}

// promptHolds checks how often each text is in the model's last prompt.
func (w *world) promptHolds(want map[string]int) {
	w.t.Helper()
	for text, count := range want {
		if prompt := w.model.prompt(); strings.Count(prompt, text) != count {
			w.t.Errorf("want %q %d times in:\n%s", text, count, prompt)
		}
	}
}

func TestAFactIsShownOnlyInItsScope(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("memory")
		w.say(remember("person", "zebra"))
		w.sayInGroup("alice", remember("chat", "okapi"))
		w.sayAs("root", remember("everyone", "tapir"))
		w.sees("id 1…", "id 2…", "id 3…")
		w.say(remember("everyone", "yak"))
		w.sayInGroup("alice", remember("person", "yak"))
		w.sees("only an admin…", "only from their direct chat…")
		w.say("/new")
		w.sayInGroup("alice", "/new")

		w.say("hello")
		w.promptHolds(map[string]int{"from alice, 2000-01-01): zebra": 1, "okapi": 0, "tapir": 1, "yak": 0})
		w.sayInGroup("alice", "hello")
		w.promptHolds(map[string]int{"zebra": 0, "okapi": 1, "tapir": 1})
		w.sayAs("bob", "hello")
		w.promptHolds(map[string]int{"zebra": 0, "okapi": 0, "tapir": 1})
	})
}

func TestMemoryIsBounded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("memory")
		for _, text := range []string{strings.Repeat("长", 41), " ", strings.Repeat("长", 40), "two\n- lines", "three", "three", "four"} {
			w.say(remember("person", text))
		}
		w.sees("has 41…", "has 0…", "id 1…", "id 2…", "id 3…", "id 3…", "full, with 3 facts…")
		w.promptHolds(map[string]int{"): two - lines": 1})
	})
}

func TestMemoryCommandListsAndForgets(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("memory")
		w.say(remember("person", "*zebra*"))
		w.say(remember("person", "okapi"))
		w.sayAs("root", remember("everyone", "tapir"))
		w.say("/new")
		w.say("hello")
		w.platform.unread()

		w.say("/memory")
		w.sees("**For you alone**\n- `#1` \\*zebra\\* (alice, …")
		w.sayAs("root", "/memory forget 1")
		w.sayInGroup("alice", "/memory forget 1")
		w.say("/memory forget 3")
		w.say("/memory forget zebra")
		w.say("/memory forget #1")
		w.sees("no #1 here…", "no #1 here…", "Only an admin…", "`/memory [forget…", "Forgot #1.")
		w.say("hello")
		w.promptHolds(map[string]int{"zebra": 0, "okapi": 1, "tapir": 1})
		w.say("/memory forget all")
		w.say(`memory {"action":"forget","id":3}`)
		w.sees("hello", "1 in all…", "only an admin…")
		w.promptHolds(map[string]int{"okapi": 0, "tapir": 1})
	})
}

func TestEachPromptBeginsWithTheOneBefore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.tools = append(w.tools, skill.New(skill.Library{Skills: []skill.Skill{{Name: "pdf", Description: "Fill in forms."}}}))
		w.startKeeping("memory", "schedule")
		for _, text := range []string{"hello", remember("chat", "zebra"), "and now?", remember("chat", "okapi"), "well?"} {
			w.sayInGroup("alice", text)
			w.stop()
			w.pass(time.Hour)
			w.start()
			w.sayInGroup("bob", "me too")
		}
		for i, req := range w.model.requests[1:] {
			before := w.model.requests[i]
			if req.System != before.System || !reflect.DeepEqual(req.Tools, before.Tools) || !reflect.DeepEqual(req.Messages[:len(before.Messages)], before.Messages) {
				t.Fatalf("%s\n%s\n\ndoes not begin with\n\n%s\n%s", req.System, render(req.Messages), before.System, render(before.Messages))
			}
		}
		w.promptHolds(map[string]int{"): zebra": 1, "): okapi": 1, "Sat 2000-01-01 05:00 UTC": 1})

		w.platform.unread()
		w.say("/skills")
		w.sees("- **pdf**: Fill in forms…")
		if system := w.model.requests[0].System; !strings.HasSuffix(system, "- pdf: Fill in forms.") {
			t.Errorf("the system prompt is %q", system)
		}
	})
}

func TestFactsOutliveASummaryAndStayOutOfIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Compression.Model = "summariser"
		summariser := w.addModel("summariser", func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: "They chatted."}, nil
		})
		w.model.window = 4000
		w.startKeeping("memory")
		w.sayAs("root", remember("everyone", "tapir"))
		for range 12 {
			w.say(strings.Repeat("word ", 200))
			w.promptHolds(map[string]int{"tapir": 1})
		}
		w.promptHolds(map[string]int{"They chatted.": 1})
		for _, req := range summariser.requests {
			if strings.Contains(render(req.Messages), "tapir") {
				t.Error("a summary could keep the fact after it is forgotten")
			}
		}
	})
}

func TestSearchFindsEarlierTalkOfThisChatOnly(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("search_history")
		w.say("我们决定把发布会改到周五")
		w.say("/new")
		w.say("发布会取消了")
		w.say("/undo")
		w.platform.unread()

		const search = `search_history {"query":"发布会"}`
		w.sayAs("root", search)
		w.sayInGroup("alice", search)
		w.say(search)
		w.sees("No message in this chat…", "No message in this chat…", "the person: 我们决定把发布会改到周五…")
		w.promptHolds(map[string]int{"取消": 0})
	})
}

func TestErasureTakesWhatAPersonHadKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("memory", "schedule")
		w.sayAs("root", remember("person", "zebra one"))
		w.sayAs("root", remember("everyone", "zebra two"))
		w.sayInGroup("root", remember("chat", "zebra three"))
		w.sayInGroup("bob", remember("chat", "okapi"))
		w.sayAs("root", create(`"every":"10s"`, "zebra four"))
		w.say("hello") // where root has never been
		w.sayAs("root", "/memory forget 2")

		if got := w.erase("root"); got.Memories != 2 || got.Schedules != 1 {
			t.Errorf("got %+v", got)
		}
		if w.onDisk("zebra") {
			t.Error("root's words are still on disk")
		}
		w.pass(15 * time.Second)
		w.sayInGroup("bob", "hello")
		w.sees("[bob] hello")
		w.promptHolds(map[string]int{"): okapi": 1, "zebra": 0})
	})
}

func TestErasureTakesAPersonOutOfOthersSearchResults(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("search_history")
		w.sayInGroup("alice", "my diagnosis is zebra-fever")
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			answer, err := obedient(ctx, req)
			answer.Text = "I looked."
			return answer, err
		}
		w.post(chat.Message{Chat: "group", Thread: "topic", Sender: chat.Person{ID: "bob"}, Mentioned: true, Text: `search_history {"query":"diagnosis"}`})
		w.promptHolds(map[string]int{"alice: my diagnosis is zebra-fever": 1})
		if got := w.erase("alice"); got.Quotes != 1 || w.onDisk("zebra") {
			t.Errorf("got %+v; her words are on disk: %v", got, w.onDisk("zebra"))
		}
	})
}

func TestVisitsKeepFactsAndSetNoJobs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("memory", "schedule")
		for _, step := range [][2]string{
			{remember("person", "zebra"), "id 1"}, {remember("person", "okapi"), "id 2"}, {create(`"in":"1h"`, "tea"), "from no chat"},
		} {
			farewell, err := w.gateway.RunStateless(t.Context(), turns.StatelessTurn{
				Bot: w.gateway.Bot("main"), History: []turns.HistoryMessage{{Role: transcript.RoleUser, Text: step[0]}}, Writing: func(string) {},
			})
			if w.must(err); !strings.Contains(farewell.Answer, step[1]) {
				t.Errorf("got %q, want %q", farewell.Answer, step[1])
			}
		}
		w.promptHolds(map[string]int{"zebra": 1, "okapi": 1})
	})
}

func TestSearchPassesOverWhatTheOperatorTruncated(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startKeeping("search_history")
		w.say("zebra")
		w.must(w.gateway.Truncate(t.Context(), w.conversationIn("alice").ID, 0))
		w.say(`search_history {"query":"zebra"}`)
		w.sees("zebra", "No message…")
	})
}
