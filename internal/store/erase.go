package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// LastMessagesOf returns a person's last message in each chat and conversation. Retention never deletes those.
func (q Queries) LastMessagesOf(bot chat.BotID, person chat.UserID) ([]InboxItem, error) {
	return queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE id IN (
		SELECT max(id) FROM inbox WHERE bot = $1 AND sender = $2 GROUP BY chat, conversation) ORDER BY id`, bot, person)
}

// CancelWorkOf cancels a person's waiting messages in a conversation and stops their turn there.
// It reports whether that turn is still open.
func (tx *Tx) CancelWorkOf(conversation int64, person chat.UserID) (open bool, err error) {
	if _, err := optional(tx.LockConversation(conversation)); err != nil {
		return false, err
	}
	err = tx.exec(`UPDATE inbox SET state = $3, reason = 'erased', settled_at = $4
		WHERE conversation = $1 AND settled_at IS NULL AND sender = $2 AND state = $5`,
		conversation, person, Cancelled, millis(tx.now), Waiting)
	if err != nil {
		return false, err
	}
	open, err = queryOne(tx.Queries, scanValue[bool],
		`SELECT count(*) > 0 FROM inbox WHERE conversation = $1 AND settled_at IS NULL AND sender = $2`, conversation, person)
	if err != nil || !open {
		return false, err
	}
	return true, tx.StopTurn(conversation)
}

// EraseReplies deletes a bot's undelivered replies to, from or about a person, with their uploads, and returns how many it deleted.
// That includes replies that were given up, and those for which also is true, wherever they were going.
func (s *Store) EraseReplies(ctx context.Context, bot chat.BotID, person chat.UserID, also func(OutboxReply) bool) (erased int, err error) {
	q := s.Read(ctx)
	access, err := optional(q.AccessRecord(bot, person))
	if err != nil {
		return 0, err
	}
	replies := paged(func(last OutboxReply) ([]OutboxReply, error) {
		return queryAll(q, scanOutgoing, `SELECT `+outgoingColumns+` FROM outbox WHERE bot = $1 AND id > $2 ORDER BY id LIMIT 64`, bot, last.ID)
	})
	for reply, err := range replies {
		if err != nil {
			return erased, err
		}
		toPerson, err := q.isReplyTo(reply, person)
		if err != nil {
			return erased, err
		}
		// A card that asks the admins about the person has the id of their access record in its key.
		aboutPerson := access.ID != "" && strings.Contains(reply.Key, access.ID)
		fromPerson := strings.HasPrefix(reply.Key, MessageKeyPrefix(person))
		if !toPerson && !fromPerson && !aboutPerson && !also(reply) {
			continue
		}
		err = s.Write(ctx, func(tx *Tx) error { return tx.dropReply(reply) })
		if err != nil {
			return erased, err
		}
		erased++
	}
	return erased, nil
}

// isReplyTo reports whether a reply is addressed to a person, or answers one of their messages.
func (q Queries) isReplyTo(reply OutboxReply, person chat.UserID) (bool, error) {
	if reply.Damaged { // its address is lost, so it may be to anyone who wrote in its conversation
		wrote, err := queryOne(q, scanValue[bool], `SELECT count(*) > 0 FROM inbox WHERE bot = $1 AND sender = $2 AND conversation = $3`,
			reply.Bot, person, reply.Conversation)
		return wrote || strings.HasSuffix(reply.Lane, " "+string(person)), err
	}
	to := reply.Parts[0].To
	answered, err := optional(q.Item(reply.Bot, to.ReplyTo))
	return to.User == person || answered.Message.Sender.ID == person, err
}

// dropReply deletes a reply from any position in its lane, and makes the lane's first remaining reply due.
func (tx *Tx) dropReply(o OutboxReply) error {
	if err := tx.lockLane(o); err != nil {
		return err
	}
	if err := tx.deleteBlobsOf(o); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM outbox WHERE id = $1`, o.ID); err != nil {
		return err
	}
	return tx.promoteFirstReply(o)
}

// promoteFirstReply makes the first reply in o's locked lane due, unless it is already.
func (tx *Tx) promoteFirstReply(o OutboxReply) error {
	tx.notify(Notice{Outbox: o.Bot})
	return tx.exec(`UPDATE outbox SET due_at = $3 WHERE due_at IS NULL
		AND id = (SELECT id FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL ORDER BY id LIMIT 1)`,
		o.Bot, o.Lane, millis(tx.now))
}

// EraseQuotesOfBot removes, from the inbox items that a chat has had since a time, the quoted
// messages that a bot wrote or whose author the platform does not name.
func (s *Store) EraseQuotesOfBot(ctx context.Context, bot chat.BotID, in chat.ChatID, since time.Time) error {
	candidates, err := queryAll(s.Read(ctx), scanItem, `SELECT `+itemColumns+` FROM inbox
		WHERE bot = $1 AND chat = $2 AND received_at + 0 >= $3 AND emptied_at IS NULL AND body LIKE '%"quoted":{%'`, bot, in, millis(since))
	if err != nil {
		return err
	}
	for _, item := range candidates {
		quoted := item.Message.Quoted
		if quoted == nil || (quoted.Sender.ID != "" && !quoted.Sender.IsBot) {
			continue
		}
		item.Message.Quoted = nil
		if err := s.replaceItemBody(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) replaceItemBody(ctx context.Context, item InboxItem) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`UPDATE inbox SET body = $2 WHERE id = $1`, item.ID, jsonColumn{item})
	})
}

// EraseQuotes removes a person's messages from the inbox items that quote or forward them in a chat.
// An item holds such a copy on platforms whose events carry it.
func (s *Store) EraseQuotes(ctx context.Context, bot chat.BotID, person chat.UserID, chatID chat.ChatID) error {
	// The tests on body only save decoding most items. The decoded item decides.
	candidates, err := queryAll(s.Read(ctx), scanItem, `SELECT `+itemColumns+` FROM inbox
		WHERE bot = $1 AND chat = $2 AND emptied_at IS NULL AND (body LIKE '%"quoted":{%' OR body LIKE '%"authors":[%')
			AND replace(body, $3, '') <> body`,
		bot, chatID, person)
	if err != nil {
		return err
	}
	for _, item := range candidates {
		quoted := item.Message.Quoted
		switch {
		case slices.Contains(item.Message.Authors, person):
			item.Message = item.Message.Envelope()
		case item.Damaged, quoted != nil && (quoted.Sender.ID == person || slices.Contains(quoted.Authors, person)):
			item.Message.Quoted = nil
		default:
			continue
		}
		if err := s.replaceItemBody(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

// operatorPattern is the LIKE pattern of the ids for which [chat.UserID.IsOperator] holds.
const operatorPattern = chat.OperatorPrefix + "%"

// EraseOperatorPosts empties the inbox items of the prompts that operators posted to a chat.
func (s *Store) EraseOperatorPosts(ctx context.Context, bot chat.BotID, chatID chat.ChatID) error {
	_, err := s.execInBatches(ctx, `UPDATE inbox SET `+erasedColumns+`
		WHERE id IN (SELECT id FROM inbox WHERE bot = $1 AND sender LIKE $2 AND chat = $4 AND settled_at IS NOT NULL`+batchLimit+`)`,
		bot, operatorPattern, millis(s.Now()), chatID)
	return err
}

// erasedColumns is a SET clause that leaves of an inbox item only the id by which a redelivery
// is recognised, and the numbers that [Queries.Activity] sums. $3 is the time.
const erasedColumns = `sender = '', chat = '', conversation = 0, body = '{}', emptied_at = $3`

// ErasePerson removes what is stored under a person's id outside transcripts, and returns the number of their messages.
// It must come last in an erasure, because [Queries.LastMessagesOf] finds nothing afterwards.
func (s *Store) ErasePerson(ctx context.Context, bot chat.BotID, person chat.UserID) (messages int, err error) {
	if err := s.purgeAttachmentCopies(ctx); err != nil {
		return 0, err
	}
	_, err = s.eachInBatches(ctx,
		statement(`DELETE FROM feedback WHERE person = $2 AND sent IN (
			SELECT f.sent FROM feedback f JOIN sent s ON s.id = f.sent WHERE s.bot = $1 AND f.person = $2`+batchLimit+`)`, bot, person),
		statement(`UPDATE sent SET text = '' WHERE id IN (SELECT id FROM sent
			WHERE conversation = 0 AND bot = $1 AND replace(text, $2, '') <> text`+batchLimit+`)`, bot, person),
		// The cards of the approvals that the person decided show their name and id.
		statement(`UPDATE sent SET text = '' WHERE id IN (SELECT id FROM sent
			WHERE conversation IN (SELECT conversation FROM audit WHERE bot = $1 AND person = $2 AND detail <> '')
				AND reply_key LIKE 'approval/%' AND replace(text, $2, '') <> text`+batchLimit+`)`, bot, person),
		statement(`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals
			WHERE bot = $1 AND requester = $2 AND state <> 'pending'`+batchLimit+`)`, bot, person),
		statement(`DELETE FROM ratings WHERE id IN (SELECT id FROM ratings WHERE bot = $1 AND person = $2`+batchLimit+`)`, bot, person),
		statement(`DELETE FROM quoted_people WHERE person = $2
			AND EXISTS (SELECT 1 FROM conversations WHERE id = conversation AND bot = $1)`, bot, person),
		statement(`DELETE FROM opened_chats WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM connection_operations WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM questions WHERE bot = $1 AND asker = $2`, bot, person),
		statement(`DELETE FROM damaged_rows WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM connections WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM reservations WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM sessions WHERE $1 = 'web' AND person = $2`, bot, person),
		statement(`DELETE FROM people WHERE bot = $1 AND person = $2`, bot, person),
		statement(`DELETE FROM admissions WHERE bot = $1 AND person = $2`, bot, person),
		statement(`UPDATE audit SET detail = ''
			WHERE id IN (SELECT id FROM audit WHERE bot = $1 AND person = $2 AND `+hasOwnDetail+batchLimit+`)`, bot, person),
		func(tx *Tx) (int, error) { return tx.anonymiseUsage(bot, person) })
	if err != nil {
		return 0, err
	}
	messages, err = s.execInBatches(ctx, `UPDATE inbox SET `+erasedColumns+`
		WHERE id IN (SELECT id FROM inbox WHERE bot = $1 AND sender = $2 AND settled_at IS NOT NULL`+batchLimit+`)`,
		bot, person, millis(s.Now()))
	if err != nil {
		return messages, err
	}
	// The name goes after the messages, since a look-up can store it again for as long as they or the ratings are there.
	_, err = s.execInBatches(ctx, `DELETE FROM names WHERE bot = $1 AND id = $2`, bot, person)
	return messages, err
}

// anonymiseUsage moves a batch of a person's usage to rows without a person, so that totals and the agent's daily budget stay correct.
// The row of a task that ran as another agent keeps its conversation's id, without which it would merge into the delegating agent's row.
func (tx *Tx) anonymiseUsage(bot chat.BotID, person chat.UserID) (int, error) {
	type row struct {
		day, agent, delegate, model string
		conversation                int64
		Spending
	}
	scan := func(r *row) []any {
		return append([]any{&r.day, &r.agent, &r.delegate, &r.conversation, &r.model}, scanSpending(&r.Spending)...)
	}
	rows, err := queryAll(tx.Queries, scan,
		`DELETE FROM usage WHERE bot = $1 AND person = $2 AND day IN (SELECT day FROM usage WHERE bot = $1 AND person = $2`+batchLimit+`)
		RETURNING day, agent, delegate, CASE delegate WHEN '' THEN 0 ELSE conversation END, model, requests, input, cached, output, cost`,
		bot, person)
	if err != nil {
		return 0, err
	}
	for _, r := range rows {
		err := tx.exec(`INSERT INTO usage (day, agent, bot, person, conversation, model, requests, input, cached, output, cost, delegate)
			VALUES ($1, $2, $3, '', $4, $5, $6, $7, $8, $9, $10, $11)
			ON CONFLICT (day, agent, bot, person, conversation, model) DO UPDATE SET requests = usage.requests + excluded.requests,
				input = usage.input + excluded.input, cached = usage.cached + excluded.cached,
				output = usage.output + excluded.output, cost = usage.cost + excluded.cost`,
			r.day, r.agent, bot, r.conversation, r.model, r.Requests, r.Input, r.Cached, r.Output, r.Cost, r.delegate)
		if err != nil {
			return 0, err
		}
	}
	return len(rows), nil
}

// EraseWebChat deletes what one web chat shows.
func (s *Store) EraseWebChat(ctx context.Context, in chat.ChatID) error {
	_, err := s.eachInBatches(ctx,
		statement(`DELETE FROM drafts WHERE chat = $1`, in),
		statement(`UPDATE blobs SET post = NULL, expires_at = 0 WHERE post IN (SELECT id FROM posts WHERE chat = $1)`, in),
		statement(`DELETE FROM posts WHERE id IN (SELECT id FROM posts WHERE chat = $1`+batchLimit+`)`, in))
	if err != nil {
		return err
	}
	return s.PurgeBlobs(ctx)
}

// EraseWebChats deletes what every web chat shows.
func (s *Store) EraseWebChats(ctx context.Context) error {
	_, err := s.eachInBatches(ctx,
		statement(`DELETE FROM drafts`),
		statement(`UPDATE blobs SET post = NULL, expires_at = 0 WHERE post IS NOT NULL`),
		statement(`DELETE FROM posts WHERE id IN (SELECT id FROM posts`+batchLimit+`)`))
	if err != nil {
		return err
	}
	return s.PurgeBlobs(ctx)
}
