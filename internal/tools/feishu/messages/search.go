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

// maxHits is the largest page of a search.
const maxHits = 30

type searchFilter struct {
	Chats   []string `json:"chat_ids,omitempty"`
	Senders []string `json:"from_ids,omitempty"`
	Period  struct {
		Start string `json:"start_time,omitempty"`
		End   string `json:"end_time,omitempty"`
	} `json:"time_range,omitzero"`
}

func (r reader) search(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	if strings.TrimSpace(args.Query) == "" && args.Person == "" {
		return tools.Result{}, errors.New("give a query, or a person whose messages to find")
	}
	filter, err := newFilter(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	body := struct {
		Query  string       `json:"query"`
		Filter searchFilter `json:"filter"`
	}{args.Query, filter}
	var hits struct {
		Items []struct {
			Meta struct {
				ID string `json:"message_id"`
			} `json:"meta_data"`
		} `json:"items"`
		More bool `json:"has_more"`
	}
	request := feishu.Request{
		Scopes: []string{scopeSearch}, Path: messagesPath + "/search", Query: url.Values{"page_size": {strconv.Itoa(maxHits)}}, Body: body,
	}
	if err := asker.Read(ctx, request, &hits); err != nil {
		return tools.Result{}, err
	}
	var ids []string
	for _, hit := range hits.Items {
		if hit.Meta.ID != asker.Scope.Message { // the request itself has the words that it asks for
			ids = append(ids, hit.Meta.ID)
		}
	}
	found, err := r.fetch(ctx, asker, ids)
	if err != nil {
		return tools.Result{}, err
	}

	lines := formatHits(ctx, asker, found)
	shown := feishu.CountFitting(lines)
	heading := fmt.Sprintf("%d message(s) found, the newest first. Times are in %s.", shown, asker.ZoneName())
	if hits.More || shown < len(lines) {
		heading += " There are more: narrow the search by words, chat, person or period."
	}
	return tools.Result{
		Text:       heading + "\n" + strings.Join(lines[:shown], "\n"),
		Provenance: provenanceOf(found[:shown]),
		ChatMaySee: slices.Equal(filter.Chats, []string{asker.Scope.Chat}),
	}, nil
}

func newFilter(ctx context.Context, asker *feishu.Asker, args arguments) (filter searchFilter, err error) {
	if args.Start != "" || args.End != "" {
		if args.Start == "" {
			args.Start = "2016-01-01" // before Feishu's first message
		}
		from, to, err := parsePeriod(asker, args)
		if err != nil {
			return filter, err
		}
		filter.Period.Start = from.Format(time.RFC3339)
		filter.Period.End = to.Format(time.RFC3339)
	}
	if args.Chat != "" {
		chosen, err := people.ResolveChat(ctx, asker, args.Chat)
		if err != nil {
			return filter, err
		}
		filter.Chats = []string{chosen.ID}
	}
	if args.Person != "" {
		senders, err := people.Resolve(ctx, asker, args.Person)
		if err != nil {
			return filter, err
		}
		filter.Senders = []string{senders[0].ID}
	}
	return filter, nil
}

// fetch reads whole messages, since a search returns only fragments. The newest come first.
func (r reader) fetch(ctx context.Context, asker *feishu.Asker, ids []string) ([]chat.Message, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	query := newQuery()
	query["message_ids"] = ids
	var data struct {
		Items []json.RawMessage `json:"items"`
	}
	request := feishu.Request{Scopes: []string{scopeRead, scopeGroups, scopeDirect}, Path: messagesPath + "/mget", Query: query}
	err := asker.Read(ctx, request, &data)
	if api.HasCode(err, api.CodeInternalError) { // Feishu often fails to give a forward with its original cards
		query.Del(originalCards)
		err = asker.Read(ctx, request, &data)
	}
	// The answer also holds the messages that a hit forwards.
	found := slices.DeleteFunc(r.decodeAll(data.Items), func(m chat.Message) bool { return !slices.Contains(ids, string(m.ID)) })
	slices.SortStableFunc(found, func(a, b chat.Message) int { return b.Created.Compare(a.Created) })
	return found, err
}
