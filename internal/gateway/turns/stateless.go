package turns

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// MaxStatelessTurns bounds the stateless turns that run at once. They have a pool of their own, so they never delay a chat.
const MaxStatelessTurns = 256

// StatelessTurn is one turn for a client that keeps the conversation itself. Its transcript is not
// stored. The tokens that it spends and the tools that it calls are recorded as for any other turn.
type StatelessTurn struct {
	Bot *bots.Bot
	// Sender is the operator who asks. If it is zero, that is the token's holder.
	Sender chat.Person
	// Chat chooses the agent. Tools are not told of it, since nothing could be delivered there.
	Chat chat.ChatID
	// Prompt is added to the agent's system prompt.
	Prompt string
	// History is the conversation so far. It ends with the person's request.
	History []HistoryMessage
	// OnText receives all the text so far, which usually grows but may start over. It must not block.
	OnText func(text string)
	// Share is the memory that the caller took for the turn, if any. The turn resizes and releases it.
	Share *memlimit.Share
	// Decoding is the memory that the caller took to decode History, if any. The turn releases it once the images are in files.
	Decoding *memlimit.Share
}

// StatelessResult is how a stateless turn ended.
type StatelessResult struct {
	transcript.End
	// Answer is the model's final answer, followed by any remarks of the gateway.
	Answer string
	// Written is Answer, preceded by what the model wrote in the turn's earlier rounds.
	Written    string
	Incomplete bool
	// Usage is the sum over all model calls.
	Usage transcript.Usage
}

// RunStateless runs a stateless turn until the turn ends or ctx does.
func (r *Runner) RunStateless(ctx context.Context, request StatelessTurn) (StatelessResult, error) {
	if request.Share == nil {
		request.Share = r.options.Memory.NewShare()
	}
	defer r.loop.Wake() // a stored turn may be waiting for the share
	defer request.Share.Release()
	var result StatelessResult
	err := r.statelessPool.Do(ctx, func(ctx context.Context) (err error) {
		s := r.newStatelessTurn(request)
		defer func() {
			removeErr := s.removeFiles()
			err = errors.Join(err, removeErr)
		}()
		result, err = s.run(s.startSpan(ctx))
		s.traceEnding(result.End)
		s.endSpan(err)
		return err
	})
	return result, err
}

// A statelessState is the running state of a [StatelessTurn]. It is a turn whose
// transcript is only in memory, which has no lease, and which cannot wait.
type statelessState struct {
	*turn
	input StatelessTurn
	// id makes the turn's folders and the keys of its tool calls unique.
	id string
	// written is the model's text in the rounds that are over.
	written string
	// redactor and streamed follow the text that the model is writing.
	redactor *redact.Growing
	streamed growingText

	savedFiles statelessFiles
}

func (r *Runner) newStatelessTurn(input StatelessTurn) *statelessState {
	input.Sender.ID = cmp.Or(input.Sender.ID, chat.Operator)
	t := newTurn(r, input.Bot, store.Conversation{Key: chat.ConversationKey{Bot: input.Bot.Name, Chat: input.Chat}})
	t.share = input.Share
	t.transact = r.options.Store.Write
	t.addTaken([]store.InboxItem{{Message: chat.Message{
		Chat: input.Chat, Direct: true, Sender: input.Sender, Text: input.History[len(input.History)-1].Text,
	}}})
	t.account = newTokenAccount(t)
	return &statelessState{turn: t, input: input, id: workspace.NewStatelessID(), redactor: input.Bot.Secrets.Growing()}
}

func (s *statelessState) run(ctx context.Context) (StatelessResult, error) {
	metrics := s.runner.options.Metrics
	done := metrics.trackActive(s.bot.Name)
	defer done()
	began := s.store.Now()
	if err := s.loadHistory(); err != nil {
		return StatelessResult{}, err
	}
	if err := s.loadRights(ctx); err != nil {
		return StatelessResult{}, err
	}
	if err := s.moderateHistory(ctx); err != nil {
		return StatelessResult{}, err
	}
	s.input.Decoding.Release()
	ending, err := s.runAgent(ctx)
	if ctx.Err() != nil {
		ending = endingWith(transcript.Stopped)
	}
	if ending.End.Outcome != "" {
		metrics.countEnd(s.bot.Name, ending.End.Outcome, s.store.Now().Sub(began))
	}
	commitCtx, cancelCommit := context.WithTimeout(context.Background(), store.LeaseTerm) // the client is waiting
	defer cancelCommit()
	rows := s.moderationRows(ending.Answer)
	rows = append(rows, s.moderationRows(transcript.Entry{Moderation: ending.Blocked})...)
	chargesErr := s.persist(commitCtx, func(tx *store.Tx) error {
		if err := writeAudit(tx, rows); err != nil {
			return err
		}
		return tx.RecordStatelessTurn(s.bot.Name, began, ending.End.Outcome, s.account.usage.Total())
	})
	return s.result(ending), errors.Join(err, chargesErr)
}

// runAgent runs the agent to the end of the turn. A tool call that asks to wait is failed, and the agent goes on.
func (s *statelessState) runAgent(ctx context.Context) (agent.Ending, error) {
	scope := s.scope()
	scope.Chat = ""
	scope.Guest = false
	scope.Unattended = true
	scope.Workspace = s.workspacePath()
	if s.agent.Config().Workspace != "" {
		scope.SavedFiles = s.savedFiles.list
	}
	for {
		ending, err := s.agent.Run(ctx, agent.Turn{
			Journal:   s,
			Account:   s.account,
			Approver:  s.runner.options.NewApprover(s.bot, s),
			Progress:  s,
			Moderator: s.moderator(),
			Scope:     scope,
			KeyPrefix: s.id + "/",
			Prompt:    i18n.Paragraphs(s.input.Prompt, bots.StatelessFacts()),
			Log:       s.log(),
		})
		if err != nil || ending.WaitUntil.IsZero() {
			return ending, err
		}
		step, _ := transcript.OpenTurn(s.entries).CurrentStep()
		refusal := transcript.Result{
			CallID: step.ID, Failed: true, Text: "Not finished: this needs a person in a chat, and there is none here.",
		}
		if err := s.Append(ctx, transcript.Entry{Result: &refusal}); err != nil {
			return agent.Ending{}, err
		}
	}
}

func (s *statelessState) result(ending agent.Ending) StatelessResult {
	result := StatelessResult{End: ending.End, Usage: s.account.usage}
	if answer := ending.Answer.Assistant; answer != nil {
		result.Answer = i18n.Paragraphs(s.bot.Secrets.String(answer.Text), s.remarksNotice(ending.Remarks))
		result.Incomplete = answer.Incomplete
	}
	if ending.Blocked != nil {
		result.Answer = s.moderationNotice(ending)
	}
	result.Written = i18n.Paragraphs(s.written, result.Answer)
	if result.Answer == "" && result.Outcome == transcript.Answered { // the model answered beside its tool calls, if at all
		result.Written = i18n.Paragraphs(s.written, s.remarksNotice(ending.Remarks))
		result.Answer = result.Written
	}
	return result
}

// Collect implements [agent.Journal]. No further message can arrive.
func (s *statelessState) Collect(ctx context.Context) (context.Context, error) {
	return nil, s.growShare(ctx)
}

// Append implements [agent.Journal]. It commits only the audit rows, so a tool starts only once the audit log has it.
func (s *statelessState) Append(ctx context.Context, entries ...transcript.Entry) error {
	for _, e := range entries {
		if e.Result != nil && len(e.Result.Sent) > 0 {
			*e.Result = transcript.Result{CallID: e.Result.CallID, Failed: true, Text: "Not sent: this client takes text only."}
		}
	}
	rows := s.redactAndAudit(entries)
	if len(rows) > 0 {
		if err := s.write(ctx, func(tx *store.Tx) error { return writeAudit(tx, rows) }); err != nil {
			return err
		}
	}
	for _, e := range entries {
		s.addEntry(e)
		if e.Assistant != nil {
			s.written = i18n.Paragraphs(s.written, e.Assistant.Text)
		}
	}
	if slices.ContainsFunc(entries, transcript.Entry.Revises) {
		transcript.TrimResults(s.entries)
	}
	return nil
}

// WholeText implements [agent.Journal]. Nothing is stored, so what has been trimmed is gone.
func (s *statelessState) WholeText(_ context.Context, _ transcript.ID, result *transcript.Result) string {
	return result.Text
}

// CanWait implements [waits.Turn].
func (s *statelessState) CanWait() bool { return false }

// WriteUnlessStopped implements [waits.Turn]. A stateless turn is stopped only through its context.
func (s *statelessState) WriteUnlessStopped(ctx context.Context, fn func(*store.Tx) error) error {
	return s.write(ctx, fn)
}

// SetText implements [agent.Progress].
func (s *statelessState) SetText(text string) {
	s.input.OnText(s.streamed.join(s.written, s.redactor.Partial(text)))
}

// SetTool implements [agent.Progress]. The client is not told of tools.
func (s *statelessState) SetTool(string) {}
