package erasure

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A schema8Reader finds one person in the entries that the release with schema 8 stored. Those have no
// [transcript.Provenance], so it reads their text. The formats in this file are frozen: they describe
// what that release wrote, and must not follow later changes to the wording.
//
// The text names people only by their display names. A quote under the person's name is a namesake's
// if the inbox shows that only someone else wrote those words in the chat. Otherwise it counts as the person's.
type schema8Reader struct {
	bot    *bots.Bot
	person chat.UserID
	names  []string // that a quote of the person may begin with, including their id
}

// schema8File matches the workspace files that a tool result mentions: its own saved text, or files from an MCP server.
var schema8File = regexp.MustCompile(`\.(outputs|mcp)/[\w-]+(\.\w+)?`)

func newSchema8Reader(bot *bots.Bot, person chat.UserID) *schema8Reader {
	return &schema8Reader{bot: bot, person: person, names: []string{string(person)}}
}

// addSenderNames learns the person's names from their messages, and from the platform, whose events may carry none.
func (r *schema8Reader) addSenderNames(ctx context.Context, items []store.InboxItem) {
	for _, item := range items {
		r.addName(item.Message.Sender.Name)
	}
	expander, ok := r.bot.Adapter.(chat.Expander)
	if !ok || len(items) == 0 {
		return
	}
	expanded, _ := expander.Expand(ctx, items[len(items)-1].Message) // Expand returns what it found even when it fails
	r.addName(expanded.Sender.Name)
}

// addSpeakerName learns the name under which the person appears in a request, if they wrote it.
func (r *schema8Reader) addSpeakerName(request *transcript.User) {
	if request.Writer() == string(r.person) {
		r.addName(request.Speaker)
	}
}

func (r *schema8Reader) addName(name string) {
	if name != "" && !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
}

// inferProvenance returns an entry's files, and lists the person as quoted if its text quotes them.
func (r *schema8Reader) inferProvenance(q store.Queries, c store.Conversation, entry transcript.Entry) (transcript.Provenance, error) {
	var provenance transcript.Provenance
	if entry.Result != nil {
		provenance.Files = schema8File.FindAllString(entry.Result.Text, -1)
	}
	for _, text := range quotesUnder(r.names, entry) {
		senders, err := r.sendersOf(q, c, entry, text)
		if err != nil {
			return provenance, err
		}
		if len(senders) == 0 || slices.Contains(senders, r.person) {
			provenance.AddQuoted(string(r.person))
			break
		}
	}
	return provenance, nil
}

// sendersOf returns who may have written a quote, according to the inbox. It returns nobody if the inbox does not tell.
func (r *schema8Reader) sendersOf(q store.Queries, c store.Conversation, entry transcript.Entry, quote string) ([]chat.UserID, error) {
	senders, err := q.SendersOfText(r.bot.Name, c.Key.Chat, quote)
	if err != nil || len(senders) > 0 || entry.User == nil {
		return senders, err
	}
	// The inbox may lack the text of a message that was not for the bot, but a reply to it has its id.
	repliesToQuote := func(name string) bool {
		return strings.Contains(entry.User.Context, "[In reply to]\n> "+name+": "+quote)
	}
	if !slices.ContainsFunc(r.names, repliesToQuote) {
		return nil, nil
	}
	sender, err := q.RepliedToBy(c, entry)
	if sender == "" {
		return nil, err
	}
	return []chat.UserID{sender}, err
}

// fillSenders sets the sender of the attachments that record none, by looking their messages up in the inbox.
// An attachment whose message is not there may be the person's, and so counts as theirs.
func (r *schema8Reader) fillSenders(q store.Queries, attachments []transcript.Attachment) error {
	for i := range attachments {
		file := &attachments[i]
		if file.Sender != "" {
			continue
		}
		item, err := q.Item(r.bot.Name, chat.MessageID(file.Message))
		switch {
		case errors.Is(err, store.ErrNotFound):
			file.Sender = string(r.person)
		case err != nil:
			return err
		default:
			file.Sender = string(item.Message.Sender.ID)
		}
	}
	return nil
}
