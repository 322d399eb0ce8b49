package erasure

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A schema8Reader finds one person in the entries that the release with schema 8 stored. Those have no
// [transcript.Provenance], so it reads their text. The formats in this file are frozen: they describe
// what that release wrote, and must not follow later changes to the wording.
//
// The text names people only by their display names, so in these entries a namesake's quotes are erased too.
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

// inferProvenance returns an entry's files, and lists the person as quoted if its text quotes one of their names.
func (r *schema8Reader) inferProvenance(entry transcript.Entry) transcript.Provenance {
	var provenance transcript.Provenance
	var quoted bool
	switch {
	case entry.User != nil:
		quoted = r.quotedInContext(entry.User.Context)
	case entry.Result != nil:
		quoted = r.quotedInSearchResult(entry.Result.Text)
		provenance.Files = schema8File.FindAllString(entry.Result.Text, -1)
	}
	if quoted {
		provenance.AddQuoted(string(r.person))
	}
	return provenance
}

// quotedInContext looks in a request's context for a line "> NAME: text", which always follows a heading.
func (r *schema8Reader) quotedInContext(text string) bool {
	return slices.ContainsFunc(r.names, func(name string) bool { return strings.Contains(text, "\n> "+name+": ") })
}

// quotedInSearchResult looks in a result of search_history for a line "TIME NAME: text", with the time in RFC 3339.
func (r *schema8Reader) quotedInSearchResult(text string) bool {
	for line := range strings.Lines(text) {
		timestamp, rest, _ := strings.Cut(line, " ")
		if _, err := time.Parse(time.RFC3339, timestamp); err != nil {
			continue
		}
		if slices.ContainsFunc(r.names, func(name string) bool { return strings.HasPrefix(rest, name+": ") }) {
			return true
		}
	}
	return false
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
