package erasure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

// cutsPerWrite keeps each write short, so that turns never wait long for the writer.
const cutsPerWrite = 200

// eraseChats removes the person's share of each chat.
func (e *eraser) eraseChats(ctx context.Context) error {
	if err := e.eraseReplies(ctx, func(reply store.OutboxReply) bool { return e.owned[reply.Conversation] }); err != nil {
		return err
	}
	for _, in := range e.chats {
		cp, err := e.planChat(ctx, in)
		if err != nil {
			return err
		}
		if err := cp.apply(ctx); err != nil {
			return err
		}
		cp.addTo(&e.report.Counts)
	}
	return nil
}

// eraseReplies deletes the unsent replies that concern the person, and those for which also is true.
func (e *eraser) eraseReplies(ctx context.Context, also func(store.OutboxReply) bool) error {
	count, err := e.store.EraseReplies(ctx, e.bot.Name, e.person, also)
	e.report.Replies += count
	return err
}

// apply carries out the plans. What was made from the person's words goes before those words, and files
// go before the entries that name them. So after a failure, a repeated erasure can still find what is left.
func (cp *chatPlan) apply(ctx context.Context) error {
	if err := cp.eraseCopies(ctx); err != nil {
		return err
	}
	slices.SortFunc(cp.plans, func(a, b *plan) int {
		return cmp.Or(b.exposedAt.Compare(a.exposedAt), cmp.Compare(b.conversation.ID, a.conversation.ID))
	})
	for _, p := range cp.plans {
		erase := p.eraseFromShared
		if cp.owned[p.conversation.ID] {
			erase = p.eraseOwned
		}
		if err := erase(ctx); err != nil {
			return fmt.Errorf("conversation %d: %w", p.conversation.ID, err)
		}
	}
	if err := cp.eraseCopies(ctx); err != nil { // again, because a turn may have ended, or stored something, meanwhile
		return err
	}
	// No blanked answer is on its way any more, so none can be recorded as sent after this.
	for _, p := range cp.plans {
		if p.exposure.isEmpty() {
			continue
		}
		if err := cp.store.BlankSent(ctx, p.conversation.ID); err != nil {
			return err
		}
	}
	return nil
}

// eraseCopies deletes what repeats the blanked answers outside the transcripts.
func (cp *chatPlan) eraseCopies(ctx context.Context) error {
	if cp.found.first.IsZero() {
		return nil
	}
	if err := cp.store.EraseQuotesOfBot(ctx, cp.bot.Name, cp.chat, cp.found.first); err != nil {
		return err
	}
	if len(cp.found.turns) == 0 {
		return nil
	}
	if err := cp.eraseReplies(ctx, cp.mayBeBlankedAnswer); err != nil {
		return err
	}
	return cp.eraseWhatCallsStored(ctx)
}

// mayBeBlankedAnswer reports whether an unsent reply comes from a turn whose answer is blanked.
// A card, and a reply from before replies recorded their turn, may come from any. Those go if they were given up.
func (cp *chatPlan) mayBeBlankedAnswer(reply store.OutboxReply) bool {
	if reply.Turn != 0 || reply.Error == "" || reply.Key == store.HookPostKey(cp.chat) {
		_, blanked := cp.found.turns[turnKey{reply.Conversation, reply.Turn}]
		return blanked
	}
	blanksAny := func(p *plan) bool { return p.conversation.ID == reply.Conversation && len(p.blankedTurns) > 0 }
	return cp.found.isAfterFirst(reply.Created) && slices.ContainsFunc(cp.plans, blanksAny)
}

// eraseWhatCallsStored deletes the facts that blanked calls have stored, and the copies of
// their arguments from which the cards of approvals and questions are made. The audit log keeps its own copy.
func (cp *chatPlan) eraseWhatCallsStored(ctx context.Context) error {
	for _, approval := range cp.found.approvals {
		if err := cp.store.BlankApproval(ctx, approval); err != nil {
			return err
		}
	}
	for conversation, key := range cp.found.questions {
		if err := cp.store.BlankQuestion(ctx, conversation, key); err != nil {
			return err
		}
	}
	for _, fact := range cp.found.facts {
		if err := cp.store.EraseFact(ctx, fact.ID); err != nil {
			return err
		}
		cp.factAuthors[chat.UserID(fact.Person)] = true
	}
	return nil
}

// eraseOwned deletes a conversation that belongs to the person alone.
func (p *plan) eraseOwned(ctx context.Context) error {
	c := p.conversation
	private := workspace.PrivatePath(p.bot.Workspaces, c.Key)
	if !slices.Equal(p.bot.PossibleWorkspaces(c.Key), []string{private}) {
		if err := p.removeFiles(c, p.files); err != nil {
			return err
		}
	}
	if err := p.removeOwnFiles(); err != nil {
		return err
	}
	return p.store.EraseConversation(ctx, c.ID)
}

// removeOwnFiles deletes the conversation's private workspace and, if it is a task, what it has put in its parent's workspace.
func (p *plan) removeOwnFiles() error {
	if err := workspace.Remove(workspace.PrivatePath(p.bot.Workspaces, p.conversation.Key)); err != nil {
		return err
	}
	for _, c := range p.conversations {
		if c.ID == p.conversation.Parent {
			return p.removeFiles(c, []string{workspace.TaskFolder(p.conversation.Key)})
		}
	}
	return nil
}

// eraseFromShared removes the person from a conversation that other people keep.
func (p *plan) eraseFromShared(ctx context.Context) error {
	c := p.conversation
	changesTranscript := len(p.cuts) > 0 || !p.exposure.isEmpty()
	if !changesTranscript && !p.wroteIn(c) {
		return nil
	}
	if err := p.removeFiles(c, p.files); err != nil {
		return err
	}
	if err := p.store.BlankApprovalsOf(ctx, c.ID, p.person, p.personsTurns); err != nil {
		return err
	}
	if err := p.store.BlankSent(ctx, c.ID); err != nil || !changesTranscript {
		return err
	}
	if err := p.eraseTask(ctx); err != nil {
		return err
	}
	if err := p.cutTranscript(ctx); err != nil {
		return err
	}
	return p.eraseTask(ctx) // again, because the task may have ended meanwhile
}

// eraseTask removes what is kept outside the transcript of someone else's task that had the person's words in view.
func (p *plan) eraseTask(ctx context.Context) error {
	if p.conversation.Parent == 0 || p.exposure.isEmpty() {
		return nil
	}
	if p.blanksGoal {
		if err := p.store.EraseTaskGoal(ctx, p.task, p.delegation, erasedGoal); err != nil {
			return err
		}
	}
	if err := p.store.EraseTaskResult(ctx, p.task, p.delegation, erasedResult); err != nil {
		return err
	}
	return p.removeOwnFiles()
}

// cutTranscript applies the cuts, newest first. Turns go on meanwhile, so the last
// write, which removes the oldest of the person's words, also covers what they have added.
func (p *plan) cutTranscript(ctx context.Context) error {
	oldest := p.cuts[:min(len(p.cuts), cutsPerWrite)]
	for _, cuts := range slices.Backward(slices.Collect(slices.Chunk(p.cuts[len(oldest):], cutsPerWrite))) {
		if err := p.store.Write(ctx, func(tx *store.Tx) error { return p.cut(tx, cuts) }); err != nil {
			return err
		}
	}
	var final *plan
	err := p.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.CutTranscript(p.conversation.ID, oldest); err != nil {
			return err
		}
		final = p.withoutCuts()
		if err := final.readOn(tx.Queries); err != nil {
			return err
		}
		return final.cut(tx, final.cuts)
	})
	if err != nil {
		return err
	}
	*p = *final
	if err := p.removeFiles(p.conversation, p.files); err != nil {
		return err
	}
	return p.found.add(p.store.Read(ctx), p)
}

// withoutCuts returns a copy of the plan that reads on from the same place, and has no cuts, files or calls yet.
func (p *plan) withoutCuts() *plan {
	rest := *p
	rest.cuts, rest.files, rest.calls = nil, nil, nil
	rest.blankedTurns = maps.Clone(p.blankedTurns)
	return &rest
}

// cut applies cuts. It stops the open turn if one of its answers is blanked, since that turn can neither
// run a call without its arguments nor know what it has done. Any other open turn resumes without the words.
func (p *plan) cut(tx *store.Tx, cuts []store.Cut) error {
	if err := tx.CutTranscript(p.conversation.ID, cuts); err != nil {
		return err
	}
	c, err := tx.Conversation(p.conversation.ID)
	if err != nil || c.Stopping || !p.blanksTurn(c.Turn) {
		return err
	}
	if c.Parent != 0 {
		return tx.StopTask(c.ID)
	}
	return commands.StopTurn(tx, p.bot, c)
}

func (e *eraser) removeFiles(c store.Conversation, names []string) error {
	for _, folder := range e.bot.PossibleWorkspaces(c.Key) {
		count, err := workspace.RemoveFiles(folder, names)
		e.report.Files += count
		if err != nil {
			return err
		}
	}
	return nil
}
