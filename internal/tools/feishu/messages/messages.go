// Package messages is the tool feishu_messages, which reads the chats that the asker is in.
package messages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
	"gatewayd/internal/transcript"
)

const (
	scopeRead   = "im:message:readonly"
	scopeGroups = "im:message.group_msg:get_as_user"
	scopeDirect = "im:message.p2p_msg:get_as_user"
	scopeSearch = "search:message"

	messagesPath = "/im/v1/messages"
	// originalCards is the parameter that asks for cards as they were written.
	originalCards = "card_msg_content_type"
	// maxText is how many characters of one message are shown.
	maxText = 2000
)

const (
	description = `Read Feishu messages as the person who asks, also those that were not addressed to you. ` +
		`Times are in their time zone: 2027-03-05 or 2027-03-05 14:30. Actions, with their arguments (? means optional):
history(chat? or person?, start?, end?): all that was said in one chat over a period, as for "what did we decide today?". Default: this chat, today.
search(query, chat?, person?, start?, end?): up to 30 messages, by their words. Default: all their chats, at any time. With person, query is optional.`
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["history","search"]},
"chat":{"type":"string","description":"A group's name, a chat's id (oc_…), or this."},
"person":{"type":"string","description":"A name, an id (ou_…) or me. For history: the direct chat with them. For search: the sender."},
"query":{"type":"string","maxLength":50,"description":"A few keywords."},
"start":{"type":"string"},
"end":{"type":"string","description":"A date includes that day. Default: now, so give start and end the same date for one day."}}}`
)

type arguments struct {
	Chat   string `json:"chat"`
	Person string `json:"person"`
	Query  string `json:"query"`
	Start  string `json:"start"`
	End    string `json:"end"`
}

// scopesForNames returns the scopes that are needed to find the chat and the person.
func (args arguments) scopesForNames() []string {
	scopes := people.ScopesForChat(args.Chat)
	if args.Person != "" {
		scopes = append(scopes, people.ScopesFor(args.Person)...)
	}
	return scopes
}

// Decoder translates a message as Feishu's API returns it. It reports false for one that was recalled, or that nobody wrote.
type Decoder func(json.RawMessage) (chat.Message, bool)

type reader struct{ decode Decoder }

// Definition returns the tool.
func Definition(decode Decoder) feishu.Definition {
	r := reader{decode}
	occasional := append(people.Scopes(), people.ScopeChats, scopeRead, scopeGroups, scopeDirect)
	return feishu.Define("feishu_messages", description, schema, map[string]feishu.Action[arguments]{
		"history": {Takes: []string{"chat", "person", "start", "end"}, OccasionalScopes: occasional, Run: r.history},
		"search": {
			Takes:  []string{"query", "chat", "person", "start", "end"},
			Scopes: []string{scopeSearch, scopeRead, scopeGroups, scopeDirect, people.ScopeChats, drive.ScopeNames}, OccasionalScopes: occasional,
			ScopesFor: arguments.scopesForNames, Run: r.search,
		},
	})
}

// newQuery asks for senders' names, and for cards as they were written.
func newQuery() url.Values {
	return url.Values{"with_sender_name": {"true"}, originalCards: {"user_card_content"}}
}

func (r reader) decodeAll(items []json.RawMessage) (messages []chat.Message) {
	for _, item := range items {
		if m, ok := r.decode(item); ok {
			messages = append(messages, m)
		}
	}
	return messages
}

// parsePeriod reads the arguments start and end. The period lasts until now unless it has an end.
func parsePeriod(asker *feishu.Asker, args arguments) (from, to time.Time, err error) {
	return asker.ParsePeriod(args.Start, cmp.Or(args.End, time.Now().Add(time.Second).Format(time.RFC3339)))
}

// format writes a message with its time and sender. Its further lines are indented, so that none can pass for another message.
func format(asker *feishu.Asker, m chat.Message, place string) string {
	text := feishu.Shorten(m.Text, maxText)
	for _, file := range m.Attachments {
		text += fmt.Sprintf(" [%s]", strings.TrimSpace(fmt.Sprint(file.Kind, " ", feishu.OneLine(file.Name))))
	}
	if m.Unreadable != "" {
		text += " [" + m.Unreadable + "]"
	}
	sender := cmp.Or(feishu.OneLine(m.Sender.Name), string(m.Sender.ID))
	if m.Sender.IsBot {
		sender += " (bot)"
	}
	text = strings.NewReplacer("\r\n", "\n  ", "\r", "\n  ", "\n", "\n  ").Replace(strings.TrimSpace(text))
	return fmt.Sprintf("[%s] %s%s: %s", m.Created.In(asker.Scope.Zone).Format("2006-01-02 15:04"), sender, place, text)
}

// provenanceOf names the senders of messages, so that erasing one of them finds the result that quotes them.
func provenanceOf(messages []chat.Message) (p transcript.Provenance) {
	for _, m := range messages {
		if !m.Sender.IsBot {
			p.AddQuoted(string(m.Sender.ID))
		}
		for _, author := range m.Authors {
			p.AddQuoted(string(author))
		}
	}
	return p
}
