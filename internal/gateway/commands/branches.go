package commands

import (
	"errors"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// maxBranchNumber keeps the argument of /resume within the database's integers.
const maxBranchNumber = 1 << 30

var (
	startedAfresh = i18n.Phrase{
		English: "Started afresh. /history lists earlier conversations.",
		Chinese: "已开始新对话。用 /history 可以查看之前的对话。",
	}
	forked = i18n.Phrase{
		English: "This is now conversation %d, a copy. `/resume %d` goes back to the original.",
		Chinese: "现在是对话 %d（副本）。用 `/resume %d` 可以回到原对话。",
	}
	alreadyThere = i18n.Phrase{English: "This is conversation %d already.", Chinese: "当前已经是对话 %d。"}
	noSuchBranch = i18n.Phrase{
		English: "There is no such conversation. /history lists them.",
		Chinese: "没有这个对话。用 /history 可以查看列表。",
	}
	resumed = i18n.Phrase{
		English: "Back in conversation %d. Its last request was %s.",
		Chinese: "已回到对话 %d，它的最后一条请求是 %s。",
	}
)

// Jump makes a conversation continue from right after the entry to. The conversation must have no open turn.
func Jump(tx *store.Tx, conversation int64, to transcript.ID, reason string) error {
	_, err := tx.Append(conversation, transcript.Entry{Jump: &transcript.Jump{To: to, Reason: reason}})
	return err
}

// SwitchBranch is Jump onto the branch with this number, or onto a new branch if number is zero.
// It returns the number of the branch that it entered. /resume can return to the one that it left.
func SwitchBranch(tx *store.Tx, c store.Conversation, number int, to transcript.ID, reason string) (int, error) {
	last, err := transcript.LastRequests(tx.Transcript(c.ID), c.LastEntry, 1)
	if err != nil {
		return 0, err
	}
	var title string
	if len(last) > 0 {
		title = nameRequest(last[0].Requests()[0], c.Language)
	}
	if err := tx.LeaveBranch(c, title); err != nil {
		return 0, err
	}
	if err := Jump(tx, c.ID, to, reason); err != nil {
		return 0, err
	}
	return tx.EnterBranch(c.ID, number)
}

func runNew(in *Invocation) error {
	if _, err := SwitchBranch(in.Tx, in.Conversation, 0, 0, "new"); err != nil {
		return err
	}
	if in.argument() != "" || len(in.Item.Message.Attachments) > 0 {
		in.Item.Command = "" // the rest is an ordinary message, whose turn fetches its quote and attachments
	}
	return in.reply(startedAfresh)
}

func runFork(in *Invocation) error {
	n, ok := in.number(0, maxTurnsBack)
	if !ok {
		return in.replyUsage()
	}
	latest, err := in.lastTurns(max(n, 1))
	if err != nil {
		return err
	}
	if len(latest) == 0 {
		return in.reply(noRequests)
	}
	from := in.Conversation.LastEntry
	if n > 0 {
		from = entryBefore(latest)
	}
	number, err := SwitchBranch(in.Tx, in.Conversation, 0, from, "fork")
	if err != nil {
		return err
	}
	return in.reply(forked, number, in.Conversation.Branch)
}

func runResume(in *Invocation) error {
	number, ok := in.number(0, maxBranchNumber)
	if !ok {
		return in.replyUsage()
	}
	if number == in.Conversation.Branch {
		return in.reply(alreadyThere, number)
	}
	branch, err := in.findBranch(number)
	if errors.Is(err, store.ErrNotFound) {
		return in.reply(noSuchBranch)
	}
	if err != nil {
		return err
	}
	if _, err := SwitchBranch(in.Tx, in.Conversation, branch.Number, branch.Head, "resume"); err != nil {
		return err
	}
	return in.reply(resumed, branch.Number, branch.Title)
}

// findBranch returns the branch with this number, or the one that was left last if number is zero.
func (in *Invocation) findBranch(number int) (store.Branch, error) {
	if number != 0 {
		return in.Tx.Branch(in.Conversation.ID, number)
	}
	latest, err := in.Tx.Branches(in.Conversation, 1)
	if err != nil {
		return store.Branch{}, err
	}
	if len(latest) == 0 {
		return store.Branch{}, store.ErrNotFound
	}
	return latest[0], nil
}
