// Package erasure removes what one bot has stored about one person: their conversations, their
// turns and quotes in other people's conversations, what the bot wrote there with those in view,
// their files, and the rows that name them.
package erasure

import (
	"context"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Erase stops a person's turns and then removes what the bot has stored about them. The audit log keeps
// their rows without the arguments, and gains one for the erasure if anything was found. If Erase fails, calling it again finishes the work.
func Erase(ctx context.Context, db *store.Store, bot *bots.Bot, person, by chat.UserID) (Report, error) {
	e := newEraser(db, bot, person)
	e.by = by
	stages := []func(context.Context) error{
		e.eraseJobs, // first, so that no run starts a turn in the person's name meanwhile
		e.findConversations,
		e.eraseJobs, // again, now that their direct chats are known
		e.stopTurns,
		e.findConversations, // again, because a turn may have started tasks before it stopped
		e.stopTurns,
		e.findQuotesElsewhere,
		e.eraseFacts, // before the transcripts, so that no turn is given a new note with them
		e.eraseChats,
		e.eraseNotes,
		e.eraseJobs, // again, because a turn may have added one before it stopped
		e.eraseRows,
		e.audit,
		db.EraseFromHistoryIndex,
		db.PurgeBlobs,
		e.purge,
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return e.report, fmt.Errorf("the erasure is incomplete and should be repeated: %w", err)
		}
	}
	bot.Log.Info("erased a person's data")
	return e.report, nil
}

// An eraser holds the state of one erasure.
type eraser struct {
	store   *store.Store
	bot     *bots.Bot
	person  chat.UserID
	by      chat.UserID // who asked for the erasure
	schema8 *schema8Reader
	report  Report
	// turnsStopped means that the person's turns have been stopped. A preview stops none.
	turnsStopped bool
	// factAuthors holds the people of whom a fact has been deleted.
	factAuthors map[chat.UserID]bool

	// findConversations sets the rest.
	lastMessages  []store.InboxItem    // the person's last message in each chat and conversation
	chats         []chat.ChatID        // every chat in which they wrote or are quoted
	directChats   []chat.ChatID        // their own direct chats, where even the operator's posts were about them
	conversations []store.Conversation // every conversation in chats, since any of them may quote the person
	owned         map[int64]bool       // the ids of the conversations that belong to the person alone
}

func newEraser(db *store.Store, bot *bots.Bot, person chat.UserID) *eraser {
	return &eraser{
		store: db, bot: bot, person: person, schema8: newSchema8Reader(bot, person),
		factAuthors: map[chat.UserID]bool{person: true}, owned: map[int64]bool{},
	}
}

func (e *eraser) findConversations(ctx context.Context) error {
	q := e.store.Read(ctx)
	items, err := q.LastMessagesOf(e.bot.Name, e.person)
	if err != nil {
		return err
	}
	e.lastMessages = items
	e.chats, e.directChats, e.conversations = nil, nil, nil
	for _, item := range items {
		if slices.Contains(e.chats, item.Message.Chat) {
			continue
		}
		if err := e.addChatOf(q, item.Message); err != nil {
			return err
		}
	}
	e.schema8.addSenderNames(ctx, items)
	return nil
}

// addChatOf adds the chat of one of the person's messages, and all conversations in that chat.
func (e *eraser) addChatOf(q store.Queries, m chat.Message) error {
	conversations, err := q.ConversationsIn(e.bot.Name, m.Chat)
	if err != nil {
		return err
	}
	e.chats = append(e.chats, m.Chat)
	e.conversations = append(e.conversations, conversations...)
	ownChat := m.Direct && !e.bot.IsGuest(e.person)
	if ownChat && e.person != chat.Operator {
		e.directChats = append(e.directChats, m.Chat)
	}
	for _, c := range conversations {
		ownTask := c.Parent != 0 && e.wroteIn(c)
		e.owned[c.ID] = ownChat || ownTask || c.Key.User == e.person
	}
	return nil
}

// findQuotesElsewhere adds the chats that quote the person although the person never wrote to the bot there.
func (e *eraser) findQuotesElsewhere(ctx context.Context) error {
	chats, err := e.store.ChatsQuoting(ctx, e.bot.Name, e.person)
	if err != nil {
		return err
	}
	for _, id := range chats {
		if slices.Contains(e.chats, id) {
			continue
		}
		conversations, err := e.store.Read(ctx).ConversationsIn(e.bot.Name, id)
		if err != nil {
			return err
		}
		e.chats = append(e.chats, id)
		e.conversations = append(e.conversations, conversations...)
	}
	return nil
}

// wroteIn reports whether a conversation has a message of the person's. A task's goal counts as its asker's.
func (e *eraser) wroteIn(c store.Conversation) bool {
	return slices.ContainsFunc(e.lastMessages, func(item store.InboxItem) bool { return item.Conversation == c.ID })
}

func (e *eraser) eraseJobs(ctx context.Context) error {
	count, err := e.store.EraseJobs(ctx, e.bot.Name, e.person, e.directChats...)
	e.report.Schedules += count
	return err
}

func (e *eraser) eraseFacts(ctx context.Context) error {
	count, err := e.store.EraseFacts(ctx, e.bot.Name, e.person, e.directChats...)
	e.report.Memories += count
	return err
}

// eraseNotes deletes the notes that may have shown a deleted fact, in whichever chat.
func (e *eraser) eraseNotes(ctx context.Context) error {
	for author := range e.factAuthors {
		if err := e.store.EraseNotes(ctx, e.bot.Name, author); err != nil {
			return err
		}
	}
	return nil
}

// eraseRows removes the person from the inbox and from the other tables that name them.
func (e *eraser) eraseRows(ctx context.Context) error {
	rows, err := e.store.Read(ctx).CountPersonalRows(e.bot.Name, e.person)
	if err != nil {
		return err
	}
	e.report.Found = rows.Others || rows.Messages > 0 || e.report != Report{}
	for _, chatID := range e.chats {
		if err := e.store.EraseQuotes(ctx, e.bot.Name, e.person, chatID); err != nil {
			return err
		}
		if err := e.store.EraseFromResults(ctx, e.bot.Name, e.person, chatID, erasedResult); err != nil {
			return err
		}
	}
	for _, chatID := range e.directChats {
		if err := e.store.EraseOperatorPosts(ctx, e.bot.Name, chatID); err != nil {
			return err
		}
	}
	if err := e.eraseWebChats(ctx); err != nil {
		return err
	}
	e.bot.People.Forget(e.person)
	count, err := e.store.ErasePerson(ctx, e.bot.Name, e.person)
	e.report.Messages += count
	return err
}

// eraseWebChats deletes what the person's web chats show. The token's holder counts as being in every one.
func (e *eraser) eraseWebChats(ctx context.Context) error {
	if !e.bot.OperatorOwned {
		return nil
	}
	if e.person == chat.Operator {
		return e.store.EraseWebChats(ctx)
	}
	for _, chatID := range e.directChats {
		if err := e.store.EraseWebChat(ctx, chatID); err != nil {
			return err
		}
	}
	return nil
}

// audit records the erasure, unless nothing was found. The id may then be a mistake, such as a name, which the log would keep.
func (e *eraser) audit(ctx context.Context) error {
	if !e.report.Found {
		return nil
	}
	row := store.AuditRecord{
		Bot:     e.bot.Name,
		Person:  e.by,
		Action:  "person.erased",
		Subject: string(e.person),
		Detail:  fmt.Sprintf("%d conversations, %d turns elsewhere, %d messages", e.report.Conversations, e.report.Turns, e.report.Messages),
	}
	return e.store.Write(ctx, func(tx *store.Tx) error { return tx.Audit(row) })
}

// purge overwrites the database pages that the erasure has freed.
func (e *eraser) purge(ctx context.Context) (err error) {
	e.report.Overwritten, err = e.store.PurgeDeleted(ctx)
	return err
}
