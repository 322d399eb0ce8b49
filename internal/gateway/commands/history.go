package commands

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	maxUndo       = 100
	shownRequests = 5
	shownBranches = 10
)

// lastRequests returns up to n of the turns that the caller can see, newest first.
func (c *Call) lastRequests(n int) ([]transcript.Turn, error) {
	return transcript.LastRequests(c.Tx.Transcript(c.Conversation.ID), c.Conversation.LastEntry, n)
}

func quote(turn transcript.Turn) string { return i18n.Quote(turn.Requests()[0].Text) }

// number reads the argument as a number up to most. Without one, it is fallback.
func (c *Call) number(fallback, most int) (n int, ok bool) {
	if c.argument() == "" {
		return fallback, true
	}
	n, err := strconv.Atoi(strings.TrimPrefix(c.argument(), "#"))
	return n, err == nil && 1 <= n && n <= most
}

// Jump continues a conversation, which has no open turn, from right after the entry to.
func Jump(tx *store.Tx, conversation int64, to transcript.ID, reason string) error {
	_, err := tx.Append(conversation, transcript.Entry{Jump: &transcript.Jump{To: to, Reason: reason}})
	return err
}

// Branch is Jump onto the branch with this number, or onto a new one if that is zero.
// It returns that branch's number. The one that is left can be resumed.
func Branch(tx *store.Tx, c store.Conversation, number int, to transcript.ID, reason string) (int, error) {
	last, err := transcript.LastRequests(tx.Transcript(c.ID), c.LastEntry, 1)
	var title string
	if len(last) > 0 {
		title = quote(last[0])
	}
	if err = errors.Join(err, tx.LeaveBranch(c, title), Jump(tx, c.ID, to, reason)); err != nil {
		return 0, err
	}
	return tx.EnterBranch(c.ID, number)
}

func startAfresh(c *Call) error {
	if _, err := Branch(c.Tx, c.Conversation, 0, 0, "new"); err != nil {
		return err
	}
	if c.argument() != "" || len(c.Item.Message.Attachments) > 0 {
		c.Item.Command = "" // the rest is an ordinary message, whose turn fetches its quote and attachments
	}
	return c.say(i18n.StartedAfresh)
}

func undo(c *Call) error {
	n, ok := c.number(1, maxUndo)
	if !ok {
		return c.misused()
	}
	turns, err := c.lastRequests(n)
	if err != nil || len(turns) == 0 {
		return errors.Join(err, c.say(i18n.NoRequests))
	}
	lines := []string{c.word(i18n.Undone)}
	for _, turn := range turns {
		lines = append(lines, "- "+quote(turn))
	}
	return errors.Join(Jump(c.Tx, c.Conversation.ID, turns[len(turns)-1][0].ID-1, "undo"), c.answer(lines...))
}

// retry undoes the last turn and asks the same again, now on the caller's behalf.
func retry(c *Call) error {
	turns, err := c.lastRequests(1)
	if err != nil || len(turns) == 0 {
		return errors.Join(err, c.say(i18n.NoRequests))
	}
	requests := turns[0].Requests()
	for i := range requests {
		r := &requests[i]
		if r.Author = cmp.Or(r.Author, r.Sender); r.Author == string(c.sender()) {
			r.Author = ""
		}
		r.Sender, r.Steer = string(c.sender()), false
	}
	return errors.Join(Jump(c.Tx, c.Conversation.ID, turns[0][0].ID-1, "retry"), c.begin(requests...))
}

func fork(c *Call) error {
	n, ok := c.number(0, maxUndo)
	if !ok {
		return c.misused()
	}
	turns, err := c.lastRequests(max(n, 1))
	if err != nil || len(turns) == 0 {
		return errors.Join(err, c.say(i18n.NoRequests))
	}
	from := c.Conversation.LastEntry
	if n > 0 {
		from = turns[len(turns)-1][0].ID - 1
	}
	number, err := Branch(c.Tx, c.Conversation, 0, from, "fork")
	return errors.Join(err, c.say(i18n.Forked, number, c.Conversation.Branch))
}

func resume(c *Call) error {
	number, ok := c.number(0, 1<<30)
	if !ok {
		return c.misused()
	}
	if number == c.Conversation.Branch {
		return c.say(i18n.AlreadyThere, number)
	}
	branch, err := c.findBranch(number)
	if errors.Is(err, store.ErrNotFound) {
		return c.say(i18n.NoSuchBranch)
	} else if err != nil {
		return err
	}
	_, err = Branch(c.Tx, c.Conversation, branch.Number, branch.Head, "resume")
	return errors.Join(err, c.say(i18n.Resumed, branch.Number, branch.Title))
}

// findBranch takes zero for the branch that was left last.
func (c *Call) findBranch(number int) (store.Branch, error) {
	if number != 0 {
		return c.Tx.Branch(c.Conversation.ID, number)
	}
	latest, err := c.Tx.Branches(c.Conversation, 1)
	if err == nil && len(latest) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return store.Branch{}, err
	}
	return latest[0], nil
}

func history(c *Call) error {
	turns, err := c.lastRequests(shownRequests)
	if err != nil {
		return err
	}
	branches, err := c.Tx.Branches(c.Conversation, shownBranches)
	if err != nil {
		return err
	}
	here := []string{c.word(i18n.NoRequests)}
	if len(turns) > 0 {
		here[0] = c.word(i18n.LatestRequests, c.Conversation.Branch)
	}
	for _, turn := range turns {
		here = append(here, "- "+quote(turn))
	}
	var others []string
	if len(branches) > 0 {
		others = append(others, c.word(i18n.OtherBranches))
	}
	for _, b := range branches {
		others = append(others, fmt.Sprintf("- `/resume %d` %s, %s", b.Number, b.Title, i18n.FormatTime(b.Left)))
	}
	return c.answer(i18n.Paragraphs(i18n.Lines(here...), i18n.Lines(others...)))
}

func compress(c *Call) error {
	request := c.request()
	request.Compress = true
	return c.begin(request)
}

// request is the command's argument as something said to the model.
func (c *Call) request() transcript.User { return c.Bot.Request(c.Item) }

// begin opens a turn that the command's message owns. The runner finds it as it would after a crash.
func (c *Call) begin(requests ...transcript.User) error {
	if err := c.Tx.BeginTurn(c.Conversation.ID); err != nil {
		return err
	}
	var entries []transcript.Entry
	for _, request := range requests {
		entries = append(entries, transcript.Entry{User: &request})
	}
	entries, err := c.Tx.Append(c.Conversation.ID, entries...)
	if err != nil {
		return err
	}
	_, err = c.Tx.Take(c.Item.ID, entries[0].Turn)
	return errors.Join(err, c.Tx.Wake(c.Conversation.ID))
}
