package commands

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/transcript"
)

const (
	// maxTurnsBack bounds the argument of /undo and /fork.
	maxTurnsBack = 100
	// maxListedRequests and maxListedBranches bound the two lists of /history.
	maxListedRequests = 5
	maxListedBranches = 10
)

var (
	noRequests = i18n.Phrase{English: "Nothing has been asked here yet.", Chinese: "这里还没有任何请求。"}
	undone     = i18n.Phrase{
		English: "Undone. What tools did stays done, but I have forgotten:",
		Chinese: "已撤销。工具做过的事不会回退，但我已忘记：",
	}
	latestRequests = i18n.Phrase{
		English: "This is conversation %d. Its latest requests, newest first:",
		Chinese: "当前是对话 %d。最近的请求（从新到旧）：",
	}
	otherBranches = i18n.Phrase{English: "Earlier conversations:", Chinese: "之前的对话："}
)

// lastTurns returns up to n of the latest turns on the current branch, newest first.
func (in *Invocation) lastTurns(n int) ([]transcript.Turn, error) {
	return transcript.LastRequests(in.Tx.Transcript(in.Conversation.ID), in.Conversation.LastEntry, n)
}

// quoteRequest quotes the start of a turn's first request.
func (in *Invocation) quoteRequest(turn transcript.Turn) string {
	return nameRequest(turn.Requests()[0], in.Language)
}

// nameRequest returns the Markdown by which people know a request. A report's own text is written for the model.
func nameRequest(request transcript.User, language chat.Language) string {
	if request.Report {
		return i18n.Quote(reportName.In(language))
	}
	return i18n.Quote(request.Text)
}

// entryBefore returns the entry that precedes all the turns, which are listed newest first.
func entryBefore(turns []transcript.Turn) transcript.ID {
	oldest := turns[len(turns)-1]
	return oldest[0].ID - 1
}

// number reads the argument as a number from 1 to limit. Without an argument it returns fallback.
func (in *Invocation) number(fallback, limit int) (n int, ok bool) {
	if in.argument() == "" {
		return fallback, true
	}
	n, err := strconv.Atoi(strings.TrimPrefix(in.argument(), "#"))
	return n, err == nil && 1 <= n && n <= limit
}

func runUndo(in *Invocation) error {
	n, ok := in.number(1, maxTurnsBack)
	if !ok {
		return in.replyUsage()
	}
	undoneTurns, err := in.lastTurns(n)
	if err != nil {
		return err
	}
	if len(undoneTurns) == 0 {
		return in.reply(noRequests)
	}
	if err := Jump(in.Tx, in.Conversation.ID, entryBefore(undoneTurns), "undo"); err != nil {
		return err
	}
	lines := []string{in.text(undone)}
	for _, turn := range undoneTurns {
		lines = append(lines, "- "+in.quoteRequest(turn))
	}
	return in.replyLines(lines...)
}

// runRetry undoes the last turn and asks the same again, with the rights of whoever gave the command.
func runRetry(in *Invocation) error {
	last, err := in.lastTurns(1)
	if err != nil {
		return err
	}
	if len(last) == 0 {
		return in.reply(noRequests)
	}
	profile, err := in.Tx.Profile(in.Bot.Name, in.sender())
	if err != nil {
		return err
	}
	present := in.Bot.RequestNote(in.Item.Message, profile, in.Tx.Now())
	sender := string(in.sender())
	requests := last[0].Requests()
	for i := range requests {
		r := &requests[i]
		r.Author = cmp.Or(r.Author, r.Sender)
		if r.Author == sender {
			r.Author = ""
		}
		r.AnswersInChat = r.AnswersInChat && r.Sender == sender // each person decides about their own access
		r.Sender = sender
		r.Steer = false
		r.Note.Time = present.Time
		r.Note.From = present.From
		r.Note.Chat = cmp.Or(r.Note.Chat, present.Chat)
	}
	if err := Jump(in.Tx, in.Conversation.ID, entryBefore(last), "retry"); err != nil {
		return err
	}
	return in.beginTurn(requests...)
}

func runHistory(in *Invocation) error {
	latest, err := in.lastTurns(maxListedRequests)
	if err != nil {
		return err
	}
	branches, err := in.Tx.Branches(in.Conversation, maxListedBranches)
	if err != nil {
		return err
	}
	heading := in.text(noRequests)
	if len(latest) > 0 {
		heading = in.text(latestRequests, in.Conversation.Branch)
	}
	current := []string{heading}
	for _, turn := range latest {
		current = append(current, "- "+in.quoteRequest(turn))
	}
	var others []string
	if len(branches) > 0 {
		others = append(others, in.text(otherBranches))
	}
	for _, b := range branches {
		others = append(others, fmt.Sprintf("- `/resume %d` %s, %s", b.Number, b.Title, i18n.FormatTime(b.Left)))
	}
	return in.replyLines(i18n.Paragraphs(i18n.Lines(current...), i18n.Lines(others...)))
}

func runCompress(in *Invocation) error {
	request := in.Bot.UserEntry(in.Item)
	request.Compress = true
	return in.beginTurn(request)
}

// beginTurn opens a turn with these requests and gives it the command's inbox item.
// The runner then claims the conversation and resumes the turn, as it would after a crash.
func (in *Invocation) beginTurn(requests ...transcript.User) error {
	if err := in.Tx.BeginTurn(in.Conversation.ID); err != nil {
		return err
	}
	var entries []transcript.Entry
	for _, request := range requests {
		entries = append(entries, transcript.Entry{User: &request})
	}
	entries, err := in.Tx.Append(in.Conversation.ID, entries...)
	if err != nil {
		return err
	}
	if _, err := in.Tx.Take(in.Item.ID, entries[0].Turn); err != nil {
		return err
	}
	return in.Tx.Wake(in.Conversation.ID)
}
