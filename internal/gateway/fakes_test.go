package gateway_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/outbound"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	strict "gatewayd/test/model"
)

// A platform is a fake adapter. It shows each key once, as Feishu does, and splits replies at "¦".
type platform struct {
	sink chat.Sink
	// fault, if set, may fail an attempt. An Ambiguous failure is applied all the same.
	fault func(chat.Part) *chat.SendError

	// These fields serve the optional interfaces, which are in platform_test.go.
	files         map[string]string // by key
	downloadTakes time.Duration
	names         map[chat.UserID]string
	members       map[chat.ChatID][]chat.UserID // everyone is in a chat that is not listed
	departments   func(chat.UserID) ([]string, error)
	history       func(chat.Address) ([]chat.Message, error)

	mu        sync.Mutex
	downloads int
	shown     []chat.Part
	read      int
}

func (p *platform) Connect(_ context.Context, sink chat.Sink) error { p.sink = sink; return nil }
func (p *platform) StopReceiving(context.Context)                   {}
func (p *platform) Disconnect(context.Context) error                { return nil }
func (p *platform) Problems() []string                              { return nil }

func (p *platform) Split(r chat.Reply) (parts []chat.Part) {
	for i, text := range strings.FieldsFunc(r.Text, func(r rune) bool { return r == '¦' }) {
		parts = append(parts, chat.Part{Key: fmt.Sprint(r.Key, "/", i), To: r.To, Text: text})
	}
	if r.File != nil {
		parts = append(parts, chat.Part{Key: r.Key + "/file", To: r.To, File: r.File})
	}
	if r.Card != nil {
		parts = append(parts, cardPart(r))
	}
	return parts
}

func (p *platform) Send(_ context.Context, part chat.Part) (chat.MessageID, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var failure *chat.SendError
	if p.fault != nil {
		failure = p.fault(part)
	}
	applied := failure == nil || failure.Reason == chat.Ambiguous
	if applied && !slices.ContainsFunc(p.shown, func(shown chat.Part) bool { return shown.Key == part.Key }) {
		p.shown = append(p.shown, withFileRead(part))
	}
	if failure != nil {
		return "", failure
	}
	return chat.MessageID(part.Key), nil
}

func (p *platform) unread() (texts []string) {
	for _, part := range p.unreadParts() {
		texts = append(texts, part.Text)
	}
	return texts
}

func (p *platform) unreadParts() []chat.Part {
	p.mu.Lock()
	defer p.mu.Unlock()
	parts := p.shown[p.read:]
	p.read = len(p.shown)
	return parts
}

// A script gives a fake model's answers.
type script func(context.Context, llm.Request) (transcript.Assistant, error)

// A model follows a script and remembers what it was asked. It is as strict as the
// scenarios' model, counts tokens as that does, and charges the account for them.
type model struct {
	name    string
	script  script
	window  int
	limit   int // the real window, if that is smaller
	sight   llm.ImageMode
	invalid func(error)

	mu sync.Mutex
	// requests, like those that the script gets, are without the notes of requests. whole has them.
	requests  []llm.Request
	whole     []llm.Request
	overflows int
}

func (m *model) Name() string                 { return m.name }
func (m *model) ContextWindow() int           { return m.window }
func (m *model) ImageMode(bool) llm.ImageMode { return m.sight }

func (m *model) Complete(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
	settle, err := req.Account.Admit(ctx, llm.Estimate{Usage: transcript.Usage{Input: transcript.EstimateMessages(req.Messages), Output: 100}})
	if err != nil {
		return transcript.Assistant{}, err
	}
	defer settle()
	if err := validate(req.Messages); err != nil {
		m.invalid(fmt.Errorf("%w\n%s", err, render(req.Messages)))
	}
	size := strict.CountTokens(req.System + render(req.Messages))
	overflow := size > cmp.Or(m.limit, m.window)
	m.mu.Lock()
	m.whole = append(m.whole, req)
	req.Messages = slices.DeleteFunc(slices.Clone(req.Messages), transcript.Message.IsRequestNote)
	m.requests = append(m.requests, req)
	if overflow {
		m.overflows++
	}
	script := m.script
	m.mu.Unlock()
	if overflow {
		return transcript.Assistant{}, &llm.Error{Kind: llm.Overflow}
	}
	answer, err := script(ctx, req)
	answer.Usage = transcript.Usage{Input: size, Output: strict.CountTokens(answer.Text)}
	req.Account.Charge(llm.Charge{Model: m.name, Usage: answer.Usage})
	return answer, err
}

func validate(messages []transcript.Message) error {
	var plain []strict.Message
	for _, m := range messages {
		p := strict.Message{Role: string(m.Role), Text: m.Text, ToolCallID: m.CallID}
		for _, call := range m.Calls {
			p.Calls = append(p.Calls, strict.ToolCall{ID: call.ID, Name: call.Name})
		}
		plain = append(plain, p)
	}
	if err := strict.Validate(plain); err != nil {
		return err
	}
	if messages[0].Role != transcript.RoleUser || messages[len(messages)-1].Role == transcript.RoleAssistant {
		return errors.New("the messages must begin with a user and must not end with the assistant")
	}
	return nil
}

// follow changes the script under the lock. It is for tests in which a timer, not a message, starts the next turn.
func (m *model) follow(s script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = s
}

func (m *model) calls() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// prompt is the last request's messages, a line each.
func (m *model) prompt() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return render(m.requests[len(m.requests)-1].Messages)
}

func render(messages []transcript.Message) string {
	var lines []string
	for _, message := range messages {
		lines = append(lines, string(message.Role)+": "+message.Text)
	}
	return strings.Join(lines, "\n")
}

// echo answers "re " and all that was said and found since the last answer.
func echo(_ context.Context, req llm.Request) (transcript.Assistant, error) {
	var texts []string
	for _, m := range req.Messages {
		if m.Role != transcript.RoleAssistant {
			texts = append(texts, m.Text)
		} else if len(m.Calls) == 0 {
			texts = nil
		}
	}
	return transcript.Assistant{Text: "re " + strings.Join(texts, "+")}, nil
}

// acknowledge answers without repeating anything.
func acknowledge(context.Context, llm.Request) (transcript.Assistant, error) {
	return transcript.Assistant{Text: "ok"}, nil
}

// slowly makes each of a script's answers take a while.
func slowly(d time.Duration, s script) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		if !outbound.Sleep(ctx, d) {
			return transcript.Assistant{}, &llm.Error{Kind: llm.Cancelled}
		}
		return s(ctx, req)
	}
}

func calling(names ...string) (answer transcript.Assistant) {
	for i, name := range names {
		answer.Calls = append(answer.Calls, transcript.Call{ID: fmt.Sprint("call", i), Name: name, Arguments: "{}"})
	}
	return answer
}

// callsThenEchoes calls tools in answer to a person, and echoes once they have run.
func callsThenEchoes(names ...string) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		for _, m := range slices.Backward(req.Messages) {
			if m.Role == transcript.RoleTool {
				return echo(ctx, req)
			}
			if m.Role == transcript.RoleAssistant {
				break
			}
		}
		return calling(names...), nil
	}
}

// A tool takes a while and says how often it has been started.
type tool struct {
	spec  tools.Spec
	takes time.Duration
	// says, if set, gives the result of the nth run.
	says func(n int) string

	mu   sync.Mutex
	runs int
}

func (w *world) addTool(name string, traits tools.Traits, takes time.Duration) *tool {
	t := &tool{spec: tools.Spec{Name: name, Schema: []byte(`{"type":"object"}`), Traits: traits}, takes: takes}
	w.tools = append(w.tools, t)
	return t
}

func (t *tool) Spec() tools.Spec { return t.spec }

func (t *tool) Run(ctx context.Context, _ tools.Call) tools.Result {
	t.mu.Lock()
	t.runs++
	text := fmt.Sprint(t.spec.Name, "#", t.runs)
	if t.says != nil {
		text = t.says(t.runs)
	}
	t.mu.Unlock()
	return tools.Result{Text: text, Failed: !outbound.Sleep(ctx, t.takes)}
}

func (t *tool) started() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.runs
}
