package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// A backfill costs one call for each conversation, so it keeps to the recent ones.
const (
	backfillWindow        = 24 * time.Hour
	backfillConversations = 200
	// backfillMessages of one chat are read, the latest: in a busy group, most are not for the bot.
	backfillMessages = 500
	// backfillDelay lets the platform's own redeliveries come first.
	backfillDelay = 2 * time.Second
	// backfillPause keeps a connection that flaps from spending the platform's quota.
	backfillPause = time.Minute
	// backfillRounds is how often a chat is tried: a platform that has just come back may still be failing.
	backfillRounds = 3
)

// Resumed asks for a backfill.
func (s *Sink) Resumed() {
	if _, ok := s.bot().Adapter.(chat.HistoryReader); !ok {
		return
	}
	now := s.options.Store.Now()
	s.unnoted.Store(&now)
	select {
	case s.resumed <- now:
	default:
	}
}

// noteGap commits the end of a gap with the first message that follows it. If the process
// ends before the backfill, the next would otherwise take that message for the last one heard.
func (a *arrival) noteGap(tx *store.Tx) error {
	ended := a.unnoted.Load()
	if ended == nil {
		return nil
	}
	tx.Finally(func(committed bool) {
		if committed {
			a.unnoted.CompareAndSwap(ended, nil)
		}
	})
	return tx.NoteGap(a.bot.Name, *ended)
}

func (s *Sink) backfillAfterOutages(ctx context.Context) {
	defer close(s.stopped)
	for {
		select {
		case resumed := <-s.resumed:
			if !pause(ctx, backfillDelay) {
				return
			}
			chats, err := s.backfill(ctx, resumed)
			if err != nil && ctx.Err() == nil {
				s.bot().Log.Warn("cannot look for messages missed in an outage", zap.Error(err))
			}
			if chats > 0 {
				pause(ctx, backfillPause)
			}
		case <-ctx.Done():
			return
		}
	}
}

// backfill accepts what was said in each recent chat or topic after the last message that was heard
// there before events resumed, now or in any gap that is still open. It counts those chats and topics.
func (s *Sink) backfill(ctx context.Context, resumed time.Time) (chats int, err error) {
	gaps, err := s.options.Store.Read(ctx).Gaps(s.options.Bot, resumed.Add(-backfillWindow))
	if err != nil {
		return 0, err
	}
	ends := append(gaps, resumed)
	slices.SortFunc(ends, time.Time.Compare)
	unread, err := s.lastHeard(ctx, ends)
	if chats = len(unread); err != nil {
		return 0, err
	}
	if err = s.catchUpAll(ctx, unread); ctx.Err() != nil {
		return chats, ctx.Err()
	}
	if ended := s.unnoted.Load(); ended != nil && !ended.After(resumed) {
		s.unnoted.CompareAndSwap(ended, nil)
	}
	if chats+len(gaps) == 0 {
		return 0, nil
	}
	return chats, errors.Join(err, s.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.CloseGaps(s.options.Bot, ends[len(ends)-1]) }))
}

// lastHeard returns, of each recent chat or topic, the last message before the first of the ends that
// has one. A chat that was heard only in topics gets one for its main flow too, where new topics show.
func (s *Sink) lastHeard(ctx context.Context, ends []time.Time) (last []chat.Message, err error) {
	add := func(m chat.Message) {
		if !slices.ContainsFunc(last, func(added chat.Message) bool { return added.Chat == m.Chat && added.Thread == m.Thread }) {
			last = append(last, m)
		}
	}
	for _, end := range ends {
		items, err := s.options.Store.Read(ctx).LatestPerConversation(s.options.Bot, end.Add(-backfillWindow), end, backfillConversations)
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

// catchUpAll goes on after a failure: one closed chat must not hide the others.
func (s *Sink) catchUpAll(ctx context.Context, unread []chat.Message) (err error) {
	for round := 1; ; round++ {
		unread = slices.DeleteFunc(unread, func(last chat.Message) bool {
			failure := s.catchUp(ctx, last)
			err = cmp.Or(failure, err)
			return failure == nil
		})
		if len(unread) == 0 {
			return nil
		} else if round == backfillRounds || !pause(ctx, backfillPause) {
			return fmt.Errorf("%d chats are unread: %w", len(unread), err)
		}
	}
}

// catchUp accepts what followed a message. Duplicates fall away in Accept.
func (s *Sink) catchUp(ctx context.Context, last chat.Message) error {
	historian, ok := s.bot().Adapter.(chat.HistoryReader)
	if !ok || ctx.Err() != nil {
		return ctx.Err()
	}
	missed, err := historian.History(ctx, last.ReplyAddress(), last.Created, backfillMessages)
	for _, m := range missed {
		if m.ID == last.ID || m.Created.Before(last.Created) {
			continue
		}
		if err := s.Accept(ctx, m); err != nil {
			return err
		}
	}
	return err
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
