package turns

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// MaxStatelessTurns bounds the visits that run at once. They have a pool of their own, so they keep no chat waiting.
const MaxStatelessTurns = 256

// StatelessTurn is one turn for a client that keeps the conversation itself. Its transcript lives only
// as long as the call. What it spends and what its tools do is recorded as for any turn.
type StatelessTurn struct {
	Bot *bots.Bot
	// Chat chooses the agent. Tools are told of no chat, since nothing could be delivered there.
	Chat chat.ChatID
	// Prompt is added to the agent's system prompt.
	Prompt string
	// History ends with what the person asks.
	History []HistoryMessage
	// Writing is given all the text so far, which usually grows but may start over. It must not block.
	Writing func(text string)
}

// StatelessResult is how a visit ended.
type StatelessResult struct {
	transcript.End
	// Answer is the model's last word, with any remarks of the gateway's. Written has what it said on the way before that.
	Answer, Written string
	Incomplete      bool
	// Usage sums every model call.
	Usage transcript.Usage
}

// RunStateless runs a visit for [chat.Operator] until it ends, or ctx does.
func (r *Runner) RunStateless(ctx context.Context, v StatelessTurn) (farewell StatelessResult, err error) {
	err = r.visits.Do(ctx, func(ctx context.Context) (err error) {
		t := newTurn(r, v.Bot, store.Conversation{Key: chat.ConversationKey{Bot: v.Bot.Name, Chat: v.Chat}})
		t.transact = r.options.Store.Write
		t.taken = []store.InboxItem{{Message: chat.Message{
			Chat: v.Chat, Direct: true, Sender: chat.Person{ID: chat.Operator}, Text: v.History[len(v.History)-1].Text,
		}}}
		t.account = newAccount(t)
		farewell, err = (&visit{turn: t, StatelessTurn: v, name: workspace.NewStatelessID()}).run(ctx)
		return err
	})
	return farewell, err
}

// A visit is a turn that keeps its own journal and has nobody to wait for.
type visit struct {
	*turn
	StatelessTurn
	name    string // of its folders and calls
	written string // in the rounds that are over
}

func (v *visit) workspace() string {
	if shared := v.agent.Config().Workspace; shared != "" {
		return shared
	}
	return workspace.StatelessPath(v.bot.Workspaces, v.bot.Name, v.name)
}

func (v *visit) run(ctx context.Context) (_ StatelessResult, err error) {
	defer v.runner.options.Metrics.begin(v.bot.Name)()
	began := v.store.Now()
	defer func() { err = errors.Join(err, v.removeFiles()) }()
	if err := v.recall(); err != nil {
		return StatelessResult{}, err
	}
	ending, err := v.runAgent(ctx)
	if ctx.Err() != nil {
		ending = ended(transcript.Stopped)
	}
	if ending.End.Outcome != "" {
		v.runner.options.Metrics.end(v.bot.Name, ending.End.Outcome, v.store.Now().Sub(began))
	}
	return v.farewell(ending), errors.Join(err, v.commit(func(*store.Tx) error { return nil })) // what it has spent counts either way
}

func (v *visit) runAgent(ctx context.Context) (agent.Ending, error) {
	scope := v.scope()
	scope.Chat, scope.Guest, scope.Unattended, scope.Workspace = "", false, true, v.workspace()
	for {
		ending, err := v.agent.Run(ctx, agent.Turn{
			Journal: v, Account: v.account, Approver: v, Progress: progressOf{v},
			Scope: scope, KeyPrefix: v.name + "/", Prompt: v.Prompt, Log: v.log(),
		})
		if err != nil || ending.WaitUntil.IsZero() {
			return ending, err
		}
		step, _ := transcript.OpenTurn(v.entries).Current()
		refusal := transcript.Result{CallID: step.ID, Failed: true, Text: "Not finished: this needs a person in a chat, and there is none here."}
		if err := v.Append(ctx, transcript.Entry{Result: &refusal}); err != nil {
			return agent.Ending{}, err
		}
	}
}

func (v *visit) farewell(ending agent.Ending) StatelessResult {
	f := StatelessResult{End: ending.End, Usage: v.account.used}
	if answer := ending.Answer.Assistant; answer != nil {
		said := []string{v.bot.Secrets.String(answer.Text)}
		for _, remark := range ending.Remarks {
			said = append(said, i18n.Remark(remark).In(v.language()))
		}
		f.Answer, f.Incomplete = i18n.Paragraphs(said...), answer.Incomplete
	}
	f.Written = i18n.Paragraphs(v.written, f.Answer)
	return f
}

func (v *visit) removeFiles() error {
	if v.agent.Config().Workspace == "" {
		return workspace.Remove(v.workspace())
	}
	shared, err := workspace.OpenExisting(v.workspace())
	if err != nil {
		return nil // so nothing was put there
	}
	defer shared.Close()
	return shared.RemoveAll(v.imageFolder())
}

// Collect implements [agent.Journal]. Nothing more can arrive.
func (v *visit) Collect(context.Context) (<-chan struct{}, error) { return nil, nil }

// Append implements [agent.Journal]. A tool starts only once the audit log has it.
func (v *visit) Append(ctx context.Context, entries ...transcript.Entry) error {
	var rows []store.Audit
	for _, e := range entries {
		if e.Result != nil && len(e.Result.Sent) > 0 {
			*e.Result = transcript.Result{CallID: e.Result.CallID, Failed: true, Text: "Not sent: this client takes text only."}
		}
		e.Rewrite(v.bot.Secrets.String)
		if row, ok := v.auditOf(e); ok {
			rows = append(rows, row)
		}
	}
	if err := v.audit(ctx, rows...); err != nil {
		return err
	}
	for _, e := range entries {
		if v.add(e); e.Assistant != nil {
			v.written = i18n.Paragraphs(v.written, e.Assistant.Text)
		}
	}
	return nil
}

func (v *visit) audit(ctx context.Context, rows ...store.Audit) error {
	if len(rows) == 0 {
		return nil
	}
	return v.write(ctx, func(tx *store.Tx) error {
		for _, row := range rows {
			if err := tx.Audit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Approve implements [agent.Approver].
func (v *visit) Approve(ctx context.Context, _ string, call transcript.Call) (agent.Approval, error) {
	refusal := fmt.Sprintf("%s needs a person's approval, which cannot be given through this client. Tell the person to ask in a chat or the console.", call.Name)
	return agent.Approval{Refusal: refusal}, v.audit(ctx, store.Audit{
		Bot: v.bot.Name, Person: chat.Operator, Action: "approval.no_approver", Subject: call.Name, Detail: call.Arguments,
	})
}

// progressOf passes a visit's text on. It implements [agent.Progress].
type progressOf struct{ visit *visit }

func (p progressOf) SetTool(string) {}

func (p progressOf) SetText(text string) {
	p.visit.Writing(i18n.Paragraphs(p.visit.written, p.visit.bot.Secrets.Partial(text)))
}
