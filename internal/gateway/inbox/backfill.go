package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// A backfill reads what a bot missed during an outage. It costs one platform
// call for each conversation, so it keeps to the recent ones.
const (
	backfillWindow        = 24 * time.Hour
	backfillConversations = 200
	// backfillMessages is how many of a chat's latest messages are read. In a busy group, most are not for the bot.
	backfillMessages = 500
	// backfillDelay lets the platform's own redeliveries come first.
	backfillDelay = 2 * time.Second
	// backfillPause separates backfills, so that a socket that keeps dropping does not spend the platform's quota.
	backfillPause = time.Minute
	// backfillAttempts is how often a chat is tried, since a platform that has just come back may still be failing.
	backfillAttempts = 3
)

// Resumed asks for a backfill, if the adapter can read history.
func (s *Sink) Resumed() {
	if _, ok := s.bot().Adapter.(chat.HistoryReader); !ok {
		return
	}
	now := s.options.Store.Now()
	s.unsavedGapEnd.Store(&now)
	select {
	case s.resumed <- now:
	default:
	}
}

// saveGapEnd commits the end of an outage with the first message that follows it. Without that, a process
// that starts before the backfill is done would take this message for the last one before the outage.
func (s *Sink) saveGapEnd(tx *store.Tx) error {
	end := s.unsavedGapEnd.Load()
	if end == nil {
		return nil
	}
	tx.Finally(func(committed bool) {
		if committed {
			s.unsavedGapEnd.CompareAndSwap(end, nil)
		}
	})
	return tx.RecordGap(s.options.Bot, *end)
}

// backfillAfterOutages runs a backfill after each call of Resumed, and a recheck after each of Recheck, until ctx ends.
func (s *Sink) backfillAfterOutages(ctx context.Context) {
	defer close(s.backfillDone)
	for {
		var resumed time.Time
		select {
		case resumed = <-s.resumed:
		case conversations := <-s.rechecks:
			if err := s.recheck(ctx, conversations); err != nil && ctx.Err() == nil {
				s.bot().Log.Warn("cannot look for messages that the connection lost", zap.Error(err))
			}
			continue
		case <-ctx.Done():
			return
		}
		if !outbound.Sleep(ctx, backfillDelay) {
			return
		}
		calledPlatform, err := s.backfill(ctx, resumed)
		if err != nil && ctx.Err() == nil {
			s.bot().Log.Warn("cannot look for messages missed in an outage", zap.Error(err))
		}
		s.backfilledUntil = resumed
		if calledPlatform {
			outbound.Sleep(ctx, backfillPause)
		}
	}
}

// backfill accepts the messages that each recent chat or topic missed. It covers the
// outage that ended at resumed, and every earlier one whose backfill never finished.
func (s *Sink) backfill(ctx context.Context, resumed time.Time) (calledPlatform bool, err error) {
	q := s.options.Store.Read(ctx)
	gapEnds, err := q.Gaps(s.options.Bot, resumed.Add(-backfillWindow))
	if err != nil {
		return false, err
	}
	hasSavedGaps := len(gapEnds) > 0
	gapEnds = append(gapEnds, resumed)
	slices.SortFunc(gapEnds, time.Time.Compare)
	lastMessages, err := s.lastMessagesBefore(q, gapEnds)
	if err != nil {
		return false, err
	}

	calledPlatform = len(lastMessages) > 0
	readErr := s.catchUpAll(ctx, lastMessages)
	if ctx.Err() != nil {
		return calledPlatform, ctx.Err()
	}
	if end := s.unsavedGapEnd.Load(); end != nil && !end.After(resumed) {
		s.unsavedGapEnd.CompareAndSwap(end, nil)
	}
	if !calledPlatform && !hasSavedGaps {
		return false, nil
	}
	// The gaps are closed even if a chat stayed unread: it has had all its attempts.
	closeErr := s.options.Store.Write(ctx, func(tx *store.Tx) error {
		return tx.CloseGaps(s.options.Bot, gapEnds[len(gapEnds)-1])
	})
	return calledPlatform, errors.Join(readErr, closeErr)
}

// lastMessagesBefore returns one message for each recent chat or topic: its last before the earliest gap end
// that it has a message before. A chat known only by its topics also gets one with no topic, to find new topics.
func (s *Sink) lastMessagesBefore(q store.Queries, gapEnds []time.Time) ([]chat.Message, error) {
	var last []chat.Message
	add := func(m chat.Message) {
		samePlace := func(added chat.Message) bool { return added.Chat == m.Chat && added.Thread == m.Thread }
		if !slices.ContainsFunc(last, samePlace) {
			last = append(last, m)
		}
	}
	for _, end := range gapEnds {
		items, err := q.LatestPerConversation(s.options.Bot, end.Add(-backfillWindow), end, backfillConversations)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			add(item.Message)
		}
		for _, item := range items {
			item.Message.Thread = ""
			add(item.Message)
		}
	}
	return last, nil
}

// catchUpAll calls catchUp for each message, and retries those that fail.
// It goes on after a failure, because one closed chat must not hide the others.
func (s *Sink) catchUpAll(ctx context.Context, unread []chat.Message) error {
	for attempt := 1; ; attempt++ {
		var failed []chat.Message
		var lastErr error
		for _, last := range unread {
			if err := s.catchUp(ctx, last); err != nil {
				failed = append(failed, last)
				lastErr = err
			}
		}
		if len(failed) == 0 {
			return nil
		}
		if attempt == backfillAttempts {
			return fmt.Errorf("%d chats are unread: %w", len(failed), lastErr)
		}
		if !outbound.Sleep(ctx, backfillPause) {
			return ctx.Err()
		}
		unread = failed
	}
}

// catchUp accepts the messages around and after last, in its chat or topic, that the inbox lacks.
func (s *Sink) catchUp(ctx context.Context, last chat.Message) error {
	reader, ok := s.bot().Adapter.(chat.HistoryReader)
	if !ok || ctx.Err() != nil {
		return ctx.Err()
	}
	q := s.options.Store.Read(ctx)
	since, err := s.historyStart(q, last)
	if err != nil {
		return err
	}
	// History may return some messages beside an error.
	missed, historyErr := reader.History(ctx, last.ReplyAddress(), since, backfillMessages)
	for _, m := range missed {
		if m.Created.Before(since) {
			continue
		}
		if _, err := q.Item(s.options.Bot, m.ID); err == nil {
			continue
		}
		if err := s.Accept(ctx, m); err != nil {
			return err
		}
	}
	return historyErr
}
