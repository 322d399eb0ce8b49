package messages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	messagesPerPage = 50
	// maxMessages is how many of a chat's messages one call reads.
	maxMessages = 500
	// maxTopics is how many topics' replies one call reads, and maxReplies how many of each.
	maxTopics  = 20
	maxReplies = 200
	// Topics that began before the period are looked for among the last lookBackMessages messages of the lookBack before it.
	lookBack         = 7 * 24 * time.Hour
	lookBackMessages = 200
)

func (r reader) history(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	from, to, err := parsePeriod(asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	scopes := scopesForHistory(asker, args)
	if err := asker.Require(ctx, append(args.scopesForNames(), scopes...)...); err != nil {
		return tools.Result{}, err
	}
	chosen, err := chooseChat(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	h := historyReader{reader: r, asker: asker, scopes: scopes, from: from, to: to}
	err = h.read(ctx, chosen.ID)
	switch {
	case api.HasCode(err, 231203):
		return tools.Result{}, errors.New("the group is confidential, and Feishu lets no app read it")
	case api.HasCode(err, 231204):
		return tools.Result{}, errors.New("the bot's app is shared outside the company, so Feishu does not let it read messages as a person")
	case err != nil:
		return tools.Result{}, err
	}
	result := h.result()
	result.Text = chosen.Heading() + result.Text
	result.ChatMaySee = chosen.ID == asker.Scope.Chat
	return result, nil
}

// scopesForHistory asks for only one kind of chat, unless the chat is given by an id, which does not show its kind.
func scopesForHistory(asker *feishu.Asker, args arguments) []string {
	switch {
	case strings.HasPrefix(args.Chat, "oc_"):
		return []string{scopeRead, scopeGroups, scopeDirect}
	case args.Person != "", asker.Scope.Direct && len(people.ScopesForChat(args.Chat)) == 0:
		return []string{scopeRead, scopeDirect}
	}
	return []string{scopeRead, scopeGroups}
}

func chooseChat(ctx context.Context, asker *feishu.Asker, args arguments) (people.Chat, error) {
	if args.Person == "" {
		return people.ResolveChat(ctx, asker, args.Chat)
	}
	if args.Chat != "" {
		return people.Chat{}, errors.New("history takes a chat or a person, but not both; search can narrow a chat to one sender")
	}
	found, err := people.Resolve(ctx, asker, args.Person)
	if err != nil {
		return people.Chat{}, err
	}
	var data struct {
		Chats []struct {
			ID string `json:"chat_id"`
		} `json:"p2p_chats"`
	}
	err = asker.Read(ctx, feishu.Request{
		Scopes: []string{scopeRead, scopeDirect}, Path: "/im/v1/chat_p2p/batch_query",
		Query: url.Values{"chatter_id_type": {"open_id"}}, Body: map[string][]string{"chatter_ids": {found[0].ID}},
	}, &data)
	if err != nil {
		return people.Chat{}, err
	}
	if len(data.Chats) == 0 {
		return people.Chat{}, fmt.Errorf("the person has no direct chat with %s", people.Names(found))
	}
	return people.Chat{ID: data.Chats[0].ID, Name: people.Names(found)}, nil
}

// A historyReader gathers one chat's messages of a period.
type historyReader struct {
	reader
	asker    *feishu.Asker
	scopes   []string
	from, to time.Time

	messages      []chat.Message // the newest first
	before        []chat.Message // those just before the period, which may have begun its topics
	earlierUnread bool           // the period has messages before those that were read
	topicsUnread  int            // topics whose replies were not read, or not all
}

// read reads the chat, and then the replies in its topics, which Feishu leaves out of an ordinary group's history.
func (h *historyReader) read(ctx context.Context, chatID string) (err error) {
	h.messages, h.earlierUnread, err = h.listChat(ctx, chatID, h.from, h.to, maxMessages)
	if err != nil {
		return err
	}
	if !h.earlierUnread {
		h.before, _, err = h.listChat(ctx, chatID, h.from.Add(-lookBack), h.from, lookBackMessages)
		if err != nil {
			return err
		}
	}
	for i, topic := range topicsWithoutReplies(slices.Concat(h.messages, h.before)) {
		if i >= maxTopics {
			h.topicsUnread++
			continue
		}
		replies, more, err := h.list(ctx, "thread", string(topic), newQuery(), maxReplies)
		if err != nil || more { // one topic may be hidden from the asker, and the rest is still worth having
			h.topicsUnread++
		}
		replies = slices.DeleteFunc(within(replies, h.from, h.to), func(m chat.Message) bool { return m.Root == "" })
		h.messages = append(h.messages, replies...)
	}
	slices.SortStableFunc(h.messages, func(a, b chat.Message) int { return b.Created.Compare(a.Created) })
	return ctx.Err()
}

// listChat returns the newest messages of a chat in a period, the newest first.
func (h *historyReader) listChat(ctx context.Context, id string, from, to time.Time, limit int) (_ []chat.Message, more bool, err error) {
	query := newQuery()
	query.Set("start_time", strconv.FormatInt(max(from.Unix(), 0), 10))
	query.Set("end_time", strconv.FormatInt(max(to.Unix(), 0), 10))
	messages, more, err := h.list(ctx, "chat", id, query, limit)
	return within(messages, from, to), more, err
}

func within(messages []chat.Message, from, to time.Time) []chat.Message {
	return slices.DeleteFunc(messages, func(m chat.Message) bool { return m.Created.Before(from) || !m.Created.Before(to) })
}

// list returns the newest messages of a chat or topic, the newest first.
func (h *historyReader) list(ctx context.Context, kind, id string, query url.Values, limit int) (_ []chat.Message, more bool, err error) {
	query.Set("container_id_type", kind)
	query.Set("container_id", id)
	query.Set("sort_type", "ByCreateTimeDesc")
	request := feishu.Request{Scopes: h.scopes, Path: messagesPath, Query: query}
	items, more, err := feishu.List[json.RawMessage](ctx, h.asker, request, messagesPerPage, limit)
	return h.decodeAll(items), more, err
}

// topicsWithoutReplies returns the topics of which the messages hold only the first.
func topicsWithoutReplies(messages []chat.Message) (topics []chat.ThreadID) {
	replied := map[chat.ThreadID]bool{}
	for _, m := range messages {
		replied[m.Thread] = replied[m.Thread] || m.Root != ""
	}
	for _, m := range messages {
		if m.Thread != "" && !replied[m.Thread] {
			topics = append(topics, m.Thread)
		}
	}
	return topics
}

// result shows the newest messages that fit, the oldest first, and says how to get the rest.
func (h *historyReader) result() tools.Result {
	topics := map[chat.ThreadID]int{}
	for _, m := range slices.Backward(h.messages) {
		if m.Thread != "" && topics[m.Thread] == 0 {
			topics[m.Thread] = len(topics) + 1
		}
	}
	var lines []string
	var openers []chat.Message
	for _, m := range h.messages {
		var place string
		if m.Thread != "" {
			place = fmt.Sprintf(", in topic %d", topics[m.Thread])
		}
		if i := slices.IndexFunc(h.before, func(first chat.Message) bool { return first.ID == m.Root }); i >= 0 {
			place += fmt.Sprintf(" (on %.60q)", h.before[i].Text)
			openers = append(openers, h.before[i])
		}
		lines = append(lines, format(h.asker, m, place))
	}
	shown := feishu.CountFitting(lines)
	heading := fmt.Sprintf("%d message(s), %s.", shown, h.asker.FormatPeriod(h.from, h.to))
	if shown > 0 && (h.earlierUnread || shown < len(lines)) {
		// The second of the oldest message is read again, since it may hold more.
		next := h.messages[shown-1].Created.Add(time.Second).In(h.asker.Scope.Zone).Format(time.DateTime)
		heading += fmt.Sprintf(" Earlier ones are left out: for those, call again with start %s and end %s.", h.from.Format(time.DateTime), next)
	}
	if h.topicsUnread > 0 {
		heading += fmt.Sprintf(" Replies may be missing in %d topic(s).", h.topicsUnread)
	}
	lines = lines[:shown]
	slices.Reverse(lines)
	return tools.Result{Text: heading + "\n" + strings.Join(lines, "\n"), Provenance: provenanceOf(append(openers, h.messages[:shown]...))}
}
