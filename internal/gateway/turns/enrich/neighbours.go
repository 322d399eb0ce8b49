package enrich

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// maxExchanges is how many of the turns of a group's other conversations come with one request.
	maxExchanges = 10
	// Those turns take at most a sixteenth of the model's window, so that they cannot crowd out the request.
	exchangesShareOfWindow = 16
	maxExchangesTokens     = 6000
	// These are the characters that are shown of each request and answer.
	maxQuotedRequest = 400
	maxQuotedAnswer  = 1500
	// These bound fetching the files of those turns, which the present request may not need.
	maxEarlierFiles     = 10
	earlierFilesTimeout = 15 * time.Second
)

// addNeighbours adds what was asked and answered in a group's other conversations since this one last had a request.
// So a side conversation knows what the group has been talking about, and the shared one what was answered beside it.
func (b *requestBuilder) addNeighbours(ctx context.Context, m chat.Message, earlier []transcript.Entry) {
	if m.Direct || b.Bot.ConversationOf(m).User != "" { // group_scope: user keeps people's conversations apart
		return
	}
	if b.Conversation.Parent != 0 { // a task sees none of its parent's history
		return
	}
	turns, err := b.neighbourTurns(b.Store.Read(ctx), b.caughtUpAt(earlier))
	if err != nil {
		b.Log.Warn("cannot read a group's other conversations", zap.Error(err))
	}
	window := b.Bot.Agent(m.Chat).Model(b.Conversation.Model).ContextWindow()
	room := min(window/exchangesShareOfWindow, maxExchangesTokens)
	var quotes []string
	var files []transcript.Attachment
	for _, turn := range slices.Backward(turns) {
		quote := quoteTurn(turn)
		room -= transcript.EstimateTokens(quote)
		if room < 0 {
			break
		}
		quotes = slices.Insert(quotes, 0, quote)
		for _, request := range turn.Requests() {
			b.provenance.AddQuoted(request.Writer())
			for _, author := range request.Forwarded {
				b.provenance.AddQuoted(author)
			}
			files = append(files, request.Attachments...)
		}
	}
	if len(quotes) > 0 {
		b.addParagraph("[Already asked of you in this group, and dealt with]\n%s", i18n.Lines(quotes...))
	}
	b.addEarlierFiles(ctx, files)
}

// addEarlierFiles brings the first few of the files, which came with the requests of other conversations, into this one's workspace.
// It names them without showing their content.
func (b *requestBuilder) addEarlierFiles(ctx context.Context, files []transcript.Attachment) {
	ctx, cancel := context.WithTimeout(ctx, earlierFilesTimeout)
	defer cancel()
	var names []string
	for _, file := range files {
		if file.Voice || slices.Contains(names, file.Path) || len(names) == maxEarlierFiles {
			continue
		}
		if _, _, err := b.ensureDownloaded(ctx, file); err != nil {
			b.Log.Info("cannot download a file of a group's other conversation", zap.Error(err))
			continue
		}
		names = append(names, file.Path)
		b.request.Attachments = append(b.request.Attachments, file)
		b.provenance.AddQuoted(file.Sender)
	}
	if len(names) > 0 {
		b.addParagraph("[Files that came with those requests, saved in the workspace]\n%s", i18n.Lines(names...))
	}
}

// caughtUpAt returns the time before which the conversation needs to be told of no other's turn.
func (e Enricher) caughtUpAt(earlier []transcript.Entry) time.Time {
	for _, entry := range slices.Backward(earlier) {
		restartsGroup := entry.Jump != nil && e.Conversation.Key.User == ""
		switch {
		case entry.User != nil && entry.At.IsZero(): // it is being taken together with this request
			return e.Store.Now()
		case entry.User != nil || entry.Summary != nil || restartsGroup:
			return entry.At
		}
	}
	return time.Time{}
}

// neighbourTurns returns the latest turns that the group's other conversations have ended since a time, oldest first.
func (e Enricher) neighbourTurns(q store.Queries, since time.Time) (turns []transcript.Turn, err error) {
	neighbours, err := q.NeighboursOf(e.Conversation, since, maxExchanges)
	if err != nil {
		return nil, err
	}
	var start time.Time
	for _, c := range neighbours {
		latest, err := transcript.LastRequests(q.Transcript(c.ID), c.LastEntry, maxExchanges+1)
		if err != nil {
			return nil, err
		}
		if c.Key.User == "" && len(latest) > 0 { // side turns from before the shared conversation's start are forgotten with it
			start = latest[len(latest)-1][0].At
		}
		for _, turn := range slices.Backward(latest) {
			last := turn[len(turn)-1]
			answered := last.End != nil && last.End.Outcome == transcript.Answered
			if answered && last.At.After(since) {
				turns = append(turns, turn)
			}
		}
	}
	turns = slices.DeleteFunc(turns, func(turn transcript.Turn) bool { return turn[0].At.Before(start) })
	slices.SortStableFunc(turns, func(a, b transcript.Turn) int { return a[0].At.Compare(b[0].At) })
	return turns[max(0, len(turns)-maxExchanges):], nil
}

func finalText(turn transcript.Turn) string {
	for _, entry := range slices.Backward(turn) {
		if entry.Assistant != nil && entry.Assistant.Text != "" {
			return entry.Assistant.Text
		}
	}
	return ""
}

// quoteTurn quotes the start of a turn's requests and of its answer.
func quoteTurn(turn transcript.Turn) string {
	quote := func(speaker, text string, limit int) string {
		return formatQuote("", chat.Message{Sender: chat.Person{Name: speaker}, Text: i18n.Shorten(text, limit)})
	}
	var lines []string
	for _, request := range turn.Requests() {
		if !request.Report {
			lines = append(lines, quote(cmp.Or(request.Speaker, request.Sender), request.Text, maxQuotedRequest))
		}
	}
	return i18n.Lines(append(lines, quote("You", finalText(turn), maxQuotedAnswer))...)
}
