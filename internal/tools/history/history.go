// Package history holds the tool that searches the earlier messages of the chat where it is used.
package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"gatewayd/internal/assistant"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	maxWords    = 10
	maxMessages = 15
	// excerptLength is how many characters of a message are shown. It keeps a full result within [tools.MaxOutput].
	excerptLength = 500
)

// Store holds the messages, and decides which of them a caller may read.
type Store interface {
	SearchHistory(ctx context.Context, caller assistant.Caller, search assistant.Search) (assistant.SearchResult, error)
}

type arguments struct {
	Query  string `json:"query" jsonschema:"A few words, separated by spaces, that must all occur in one message. Each matches anywhere, even inside a longer word. Put spaces between Chinese words too."`
	Before string `json:"before,omitempty" jsonschema:"Only messages before this time, written as in a result. Use it to see more."`
}

// New returns the tool search_history.
func New(store Store) tools.Tool {
	return tools.New(tools.Spec{
		Name: "search_history",
		Description: "Find what people said to you, and what you answered, earlier in this chat: in any of its topics, " +
			"and also before a summary or a new start. Newest first. No other chat can be searched.",
		Traits: tools.Traits{ReadOnly: true, Idempotent: true},
	}, func(ctx context.Context, call tools.Call, args arguments) tools.Result {
		zone := cmp.Or(call.Scope.Zone, time.Local)
		search, err := args.search(zone)
		if err != nil {
			return tools.Failure("Not searched: %v.", err)
		}
		search.WithSideConversations = call.Scope.SharedGroup
		found, err := store.SearchHistory(ctx, call.Scope.Caller(), search)
		if err != nil {
			return tools.Failure("The history could not be read: %v.", err)
		}
		return report(found, search.Words[0], zone)
	})
}

// search validates the arguments. It asks for one message more than is shown, to learn whether there are more.
func (a arguments) search(zone *time.Location) (assistant.Search, error) {
	search := assistant.Search{Words: strings.Fields(a.Query), Limit: maxMessages + 1}
	if len(search.Words) == 0 || len(search.Words) > maxWords {
		return search, fmt.Errorf("the query must have 1 to %d words", maxWords)
	}
	if a.Before == "" {
		return search, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if before, err := time.ParseInLocation(layout, a.Before, zone); err == nil {
			search.Before = before
			return search, nil
		}
	}
	return search, fmt.Errorf("before must be like 2026-03-01 or 2026-03-01T09:30:00Z, not %.40q", a.Before)
}

// report lists the messages that were found, each as an excerpt around word.
func report(found assistant.SearchResult, word string, zone *time.Location) tools.Result {
	var lines []string
	var provenance transcript.Provenance
	for _, m := range found.Messages[:min(len(found.Messages), maxMessages)] {
		provenance.AddQuoted(m.Person)
		for _, author := range m.Forwarded {
			provenance.AddQuoted(author)
		}
		speaker := cmp.Or(m.Speaker, "the person")
		if m.ByBot {
			speaker = "you"
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", m.At.In(zone).Format(time.RFC3339Nano), speaker, excerpt(m.Text, word)))
	}
	if len(lines) == 0 {
		lines = append(lines, "No message in this chat has all of these words.")
	}
	if len(found.Messages) > maxMessages {
		lines = append(lines, "[There are more. Narrow the query, or set before to the last time above.]")
	} else if found.Partial {
		lines = append(lines, "[This chat has older talk than a search can reach.]")
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Provenance: provenance}
}

// excerpt returns, on one line, the part of text around word.
func excerpt(text, word string) string {
	text = strings.Join(strings.Fields(text), " ")
	before, _, _ := strings.Cut(strings.ToLower(text), strings.ToLower(word)) // lowering keeps the number of characters
	runes := []rune(text)
	start := max(0, min(utf8.RuneCountInString(before)-excerptLength/3, len(runes)-excerptLength))
	end := min(start+excerptLength, len(runes))
	text = string(runes[start:end])
	if start > 0 {
		text = "…" + text
	}
	if end < len(runes) {
		text += "…"
	}
	return text
}
