package erasure

import (
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// This file reads quotes from the text of stored entries, where their provenance does not say enough.
// Every release has written quotes in these two forms.

// quotesBot reports whether a request's context or a result of search_history repeats something that the bot said.
// A quote whose author is unknown may do so.
func quotesBot(entry transcript.Entry) bool {
	return len(quotesUnder([]string{"You", "you", chat.UnknownAuthor}, entry)) > 0
}

// quotesUnder returns the first line of each quote that an entry gives under one of the names.
// In a request's context that is a line "> NAME: text". In a result of search_history it is "TIME NAME: text".
func quotesUnder(names []string, entry transcript.Entry) (quotes []string) {
	var text string
	switch {
	case entry.User != nil:
		text = entry.User.Context
	case entry.Result != nil:
		text = entry.Result.Text
	}
	for line := range strings.Lines(text) {
		marker, rest, _ := strings.Cut(line, " ")
		isQuote := (entry.User != nil && marker == ">") || (entry.Result != nil && isTimestamp(marker))
		if !isQuote {
			continue
		}
		for _, name := range names {
			if quote, ok := strings.CutPrefix(rest, name+": "); ok {
				quotes = append(quotes, strings.Trim(quote, "…\n"))
			}
		}
	}
	return quotes
}

func isTimestamp(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}
