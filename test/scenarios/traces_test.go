package scenarios

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/collector"
	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// A tracedScene is a scene whose gateways send spans to a collector.
type tracedScene struct {
	*scene
	collector *collector.Server
}

func startTraced(t *testing.T, script model.Script, config rig.Config) tracedScene {
	s := prepareTraced(t, script, config)
	s.must(s.Start())
	return s
}

func prepareTraced(t *testing.T, script model.Script, config rig.Config) tracedScene {
	c := collector.Start(t)
	config["tracing.endpoint"] = c.URL
	config["models.main.name"] = "small"
	options := withToken(rig.Options{Script: script, Config: config, Env: map[string]string{"OTEL_BSP_SCHEDULE_DELAY": "20"}})
	return tracedScene{prepare(t, options), c}
}

// awaitSpan returns a span whose path of names, from the root of its trace, is the given one.
func (s tracedScene) awaitSpan(names ...string) (found collector.Span) {
	s.t.Helper()
	want := strings.Join(names, " > ")
	var paths []string
	arrived := eventually(2*patience, func() bool {
		paths = nil
		for _, span := range s.collector.Spans("") {
			paths = append(paths, s.collector.Path(span))
			if paths[len(paths)-1] == want {
				found = span
				return true
			}
		}
		return false
	})
	if !arrived {
		s.t.Fatalf("want the span %s, got:\n%s", want, strings.Join(paths, "\n"))
	}
	return found
}

func (s tracedScene) expectAttributes(span collector.Span, want map[string]string) {
	s.t.Helper()
	for key, value := range want {
		if got, set := span.Attributes[key]; !set || !strings.Contains(got, value) {
			s.t.Errorf("%s has %s = %q, want it to hold %q", span.Name, key, got, value)
		}
	}
}

func (s tracedScene) expectOneTrace() {
	s.t.Helper()
	spans := s.collector.Spans("")
	for _, span := range spans {
		if span.Trace != spans[0].Trace {
			s.t.Errorf("%s is in another trace than %s", s.collector.Path(span), spans[0].Name)
		}
	}
}

const (
	receiveSpan = "receive main"
	prepareSpan = "prepare main"
	turnSpan    = "invoke_agent default"
	modelSpan   = "chat small"
	sendSpan    = "send main"
)

// readsPayroll reads a file, and then answers with its text.
func readsPayroll(r *model.Request) model.Reply {
	if r.Text("tool") == "" {
		return model.Call("read_file", map[string]any{"path": "PAYROLL.txt"})
	}
	return model.Reply{Text: answer(1) + " " + r.Text("tool")}
}

func TestTraceFollowsAMessageToItsReplyWithoutContent(t *testing.T) {
	s := startTraced(t, readsPayroll, rig.Config{"agents.default.tools": []string{"read_file"}})
	s.must(s.WriteFile("PAYROLL.txt", "PAYROLL is 12000"))
	s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Carrying: answer(1), Times: 1})
	s.dm.Say(question(1) + " PAYROLL?")
	s.await(s.dm, 1, patience)

	turn := s.awaitSpan(receiveSpan, turnSpan)
	s.expectAttributes(turn, map[string]string{
		"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "1", "gatewayd.outcome": "answered", "service.name": "gatewayd",
	})
	s.expectAttributes(s.awaitSpan(receiveSpan, turnSpan, modelSpan), map[string]string{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "small", "server.address": "127.0.0.1",
		"gen_ai.response.finish_reasons": "tool_call", "gen_ai.usage.input_tokens": "", "gen_ai.usage.output_tokens": "",
	})
	s.expectAttributes(s.awaitSpan(receiveSpan, turnSpan, "execute_tool read_file"), map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "read_file", "gen_ai.tool.call.id": "",
	})
	s.awaitLog("turn ended", turn.Trace)
	s.must(s.Stop(patience))

	if sends := s.collector.Spans(sendSpan); len(sends) != 2 || !sends[0].Failed || sends[1].Failed {
		t.Errorf("want a send that failed and then one that did not, got %+v", sends)
	}
	s.expectOneTrace()
	if all := fmt.Sprint(s.collector.Spans("")); strings.Contains(all, "PAYROLL") || strings.Contains(all, "alice") {
		t.Errorf("spans hold content or a person: %s", all)
	}
}

func TestTraceHasContentIfAskedAndNoSecret(t *testing.T) {
	s := startTraced(t, readsPayroll, rig.Config{"agents.default.tools": []string{"read_file"}, "tracing.content": true})
	s.must(s.WriteFile("PAYROLL.txt", "工资 is 12000 and the token is "+operatorToken))
	s.ask(1)
	s.expectAttributes(s.awaitSpan(receiveSpan, turnSpan, "execute_tool read_file"), map[string]string{
		"gen_ai.tool.call.arguments": "PAYROLL.txt", "gen_ai.tool.call.result": "工资 is 12000",
	})
	s.must(s.Stop(patience))
	s.expectAttributes(s.collector.Spans(modelSpan)[1], map[string]string{
		"gen_ai.system_instructions": `[{"type":"text","content":"`,
		"gen_ai.input.messages":      `{"role":"tool","parts":[{"type":"tool_call_response"`,
		"gen_ai.output.messages":     answer(1),
	})
	if all := fmt.Sprint(s.collector.Spans("")); strings.Contains(all, operatorToken) {
		t.Errorf("spans hold a secret: %s", all)
	}
}

func TestTraceContentIsModerated(t *testing.T) {
	s := startTraced(t, func(r *model.Request) model.Reply {
		if r.Text("tool") == "" {
			return model.Call("read_file", map[string]any{"path": "plans.txt"})
		}
		if asks(r, 2) {
			return model.Call("read_file", map[string]any{"path": personalData + " Falcon"})
		}
		return model.Reply{Text: answer(1) + " " + personalData}
	}, rig.Config{
		"tracing.content": true, "agents.default.moderation.mask": everyMask,
		"agents.default.moderation.block_words": []string{"falcon"}, "agents.default.moderation.url": newModerationService(t).URL,
	})
	s.must(s.WriteFile("plans.txt", "We buy Zeppelin Works. "+personalData))
	s.exchange(question(1)+" "+personalData, answer(1))
	s.exchange(question(2), "My answer was blocked")
	s.awaitSpan(receiveSpan, prepareSpan, "moderate in")
	s.awaitSpan(receiveSpan, turnSpan, "moderate out")
	s.expectAttributes(s.awaitSpan(receiveSpan, turnSpan, "execute_tool read_file", "moderate in"), map[string]string{"gatewayd.outcome": "flagged"})
	s.must(s.Stop(patience))

	s.expectAttributes(s.collector.Spans(modelSpan)[1], map[string]string{"gen_ai.input.messages": maskedData, "gen_ai.output.messages": maskedData})
	var content []string
	for _, span := range s.collector.Spans("") {
		content = slices.AppendSeq(content, maps.Values(span.Attributes))
	}
	s.expectNone("the spans", strings.Join(content, "\n"), slices.Concat(personalParts, []string{"Falcon", "Zeppelin"})...)
}

func TestTraceOfAHookBeginsWithItsDelivery(t *testing.T) {
	s := prepareTraced(t, helpful, rig.Config{})
	s.addHook("deploys", s.dm, nil)
	s.addHook("triage", s.dm, rig.Config{"prompt": question(1)})
	s.must(s.Start())
	s.deliver(202, "deploys", `{"text":"done"}`, hookBearer)
	s.awaitSpan("hook deploys", sendSpan)
	s.deliver(202, "triage", `{}`, hookBearer, "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	s.awaitSpan("?", "hook triage", turnSpan, sendSpan)
}

func TestTraceHoldsAVoiceNoteAndGoesOnAfterAnApproval(t *testing.T) {
	s := prepareTraced(t, writesThenAnswers, needingApproval())
	s.must(s.Configure(rig.Config{"bots.main.admins": []string{feishu.OpenID("alice")}}))
	s.addTranscriptionModel()
	s.must(s.Start())
	s.dm.Post(feishu.Draft{Voice: model.Speech(question(1))})
	s.expectAttributes(s.awaitSpan(receiveSpan, turnSpan), map[string]string{"gatewayd.outcome": "waiting"})
	card := s.awaitSpan(receiveSpan, turnSpan, sendSpan)
	s.restart()
	s.exchange("/approve", answer(1))
	s.must(s.Stop(patience))

	var paths []string
	for _, span := range s.collector.Spans("") {
		if span.Trace == card.Trace {
			paths = append(paths, s.collector.Path(span))
		}
	}
	all := strings.Join(paths, "\n")
	for text, want := range map[string]int{prepareSpan + " > transcribe": 1, "execute_tool write_file": 1, modelSpan: 2, sendSpan: 2} {
		if strings.Count(all, text) != want {
			t.Errorf("want %s %d times in the message's trace:\n%s", text, want, all)
		}
	}
}

func TestTraceOfAScheduledRunBeginsWhenItFires(t *testing.T) {
	s := startTraced(t, obedient, rig.Config{"agents.default.tools": []string{"schedule"}})
	s.dm.Say(use("schedule", "action", "create", "in", "1s", "prompt", question(1)))
	made := s.awaitSpan(receiveSpan, turnSpan, "execute_tool schedule")
	if sent := s.awaitSpan("fire main", turnSpan, sendSpan); sent.Trace == made.Trace {
		t.Error("the run is in the trace of the message that scheduled it")
	}
}

func TestTraceGoesOnAfterAKillAndThroughABackgroundTask(t *testing.T) {
	g := newGate()
	s := startTraced(t, func(r *model.Request) model.Reply {
		switch {
		case isTask(r):
			g.hold(r)
			return model.Reply{Text: "THREE"}
		case strings.Contains(r.Text("user"), "THREE"):
			return model.Reply{Text: answer(2)}
		case r.Text("tool") != "":
			return model.Reply{Text: answer(1)}
		}
		return delegates(true, taskGoal{Goal: "Count the vendors"})
	}, rig.Config{"agents.default.tools": []string{"delegate"}})
	s.ask(1)
	s.awaitSpan(receiveSpan, turnSpan, sendSpan)
	if !eventually(patience, g.reached.Load) {
		t.Fatal("the task did not start")
	}
	s.killAndRestart()
	g.open()
	s.await(s.dm, 2, 2*patience)

	task := s.awaitSpan(receiveSpan, turnSpan, "execute_tool delegate", turnSpan)
	s.expectAttributes(task, map[string]string{"gatewayd.task": "true", "gatewayd.resumed": "true"})
	s.awaitSpan(receiveSpan, turnSpan, "execute_tool delegate", turnSpan, turnSpan, sendSpan)
	s.expectOneTrace()
}

func TestTraceGoesOnInAnotherReplica(t *testing.T) {
	g := newGate()
	s := startTraced(t, g.onlyReplicasAnswer(helpful), rig.Config{"store.url": databases.Database(t)})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	received := s.awaitSpan(receiveSpan)
	s.join("key-2")
	s.Kill()
	s.await(s.dm, 1, 3*patience)

	sent := s.awaitSpan(receiveSpan, turnSpan, sendSpan)
	if sent.Attributes["process.pid"] == received.Attributes["process.pid"] {
		t.Errorf("the same process received and sent: %+v", sent)
	}
	s.expectOneTrace()
}

func TestTraceOfATurnLinksToAMessageThatJoinedIt(t *testing.T) {
	g := newGate()
	s := startTraced(t, func(r *model.Request) model.Reply {
		if !asks(r, 2) {
			g.hold(r)
		}
		return helpful(r)
	}, rig.Config{})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	s.ask(2)
	turn := s.awaitSpan(receiveSpan, turnSpan)
	s.must(s.Stop(patience))
	received := s.collector.Spans(receiveSpan)
	if len(received) != 2 || turn.Trace != received[0].Trace || !slices.Equal(turn.LinkedTraces, []string{received[1].Trace}) {
		t.Errorf("the turn is %+v, and the messages are %+v", turn, received)
	}
}

func TestTraceGoesOnFromTheProgramThatCalled(t *testing.T) {
	const trace, caller = "4bf92f3577b34da6a3ce929d0e0e4736", "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s := startTraced(t, helpful, rig.Config{})
	prompt := operator.Body{"bot": "main", "chat": s.dm.ID, "prompt": question(1)}
	s.operator().Post(http.StatusAccepted, "/messages", prompt, "Idempotency-Key: a", caller)
	sent := s.awaitSpan("?", "post main", receiveSpan, turnSpan, sendSpan)

	body := `{"model": "default", "messages": [{"role": "user", "content": "` + question(2) + `"}]}`
	_, err := s.Do(http.MethodPost, "/v1/chat/completions", body, "Authorization: Bearer "+operatorToken, "Content-Type: application/json", caller)
	s.must(err)
	s.awaitSpan("?", turnSpan, modelSpan)
	if sent.Trace != trace {
		t.Errorf("the trace is %s, want the caller's", sent.Trace)
	}
	s.expectOneTrace()
}

func TestVariablesAloneTurnTracingOn(t *testing.T) {
	c := collector.Start(t)
	s := start(t, rig.Options{Script: passesDoctor, Env: map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": c.URL, "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20for-traces",
		"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip", "OTEL_SERVICE_NAME": "hr-bot", "OTEL_RESOURCE_ATTRIBUTES": "team=platform",
	}})
	s.ask(1)
	s.doctor(0, `ok +tracing +collector`)
	s.must(s.Stop(patience))
	spans := c.Spans(turnSpan)
	if len(spans) != 1 || spans[0].Header.Get("Authorization") != "Bearer for-traces" {
		t.Fatalf("want one turn, sent with the header, got %+v", spans)
	}
	tracedScene{s, c}.expectAttributes(spans[0], map[string]string{"service.name": "hr-bot", "team": "platform"})
}

func TestCollectorThatRefusesCostsNoAnswer(t *testing.T) {
	s := start(t, rig.Options{
		Script: passesDoctor,
		Config: rig.Config{"tracing.endpoint": collector.Start(t).URL + "/elsewhere"},
		Env:    map[string]string{"OTEL_BSP_SCHEDULE_DELAY": "20"},
	})
	s.ask(1)
	s.awaitLog("spans were lost", "404")
	s.awaitMetric(5, "gatewayd_trace_spans_total", "outcome=failed") // receive, prepare, turn, model and send
	s.doctor(0, `warn +tracing +collector: .*404.*tracing.endpoint`)
}
