package outbox

import (
	"context"
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var replyDamaged = i18n.Phrase{
	English: "A reply of mine was damaged in my storage before I could send it. Please ask again.",
	Chinese: "我的一条回复在发送前已在存储中损坏。请再问一次。",
}

var uploadDamaged = i18n.Phrase{
	English: "A file of mine was damaged in my storage before I could send it. Please ask for it again.",
	Chinese: "我要发送的一个文件在存储中已损坏。请再要一次。",
}

// reportDamagedUpload records that the file of a reply's first part is not whole in the store, and tells the chat.
func (o *Outbox) reportDamagedUpload(tx *store.Tx, reply store.OutboxReply) error {
	d := store.Damage{Kind: store.UploadRow, Key: reply.Parts[0].File.Blob, Bot: reply.Bot, Conversation: reply.Conversation}
	if _, err := damage.Record(tx, o.options.Log, d); err != nil {
		return err
	}
	return o.postNotice(tx, reply, uploadDamaged)
}

// setAsideDamaged keeps a reply that cannot be read as undeliverable, so that its lane can move on, and tells its chat.
func (o *Outbox) setAsideDamaged(ctx context.Context, reply store.OutboxReply) error {
	o.options.Metrics.count(reply.Bot, undeliverable)
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := tx.SetAsideReply(reply); err != nil {
			return err
		}
		to, err := addressOfDamaged(tx, reply)
		if err != nil {
			return err
		}
		notice := chat.Reply{To: to, Language: reply.Language, Text: replyDamaged.In(reply.Language)}
		return damage.Report(tx, o.options.Log, o, store.NewDamage(store.ReplyRow, reply.Bot, reply.Conversation, reply.ID), notice)
	})
}

// addressOfDamaged returns an address in the lane of a reply whose parts cannot be read.
// It prefers that of the reply's conversation, which names a message to answer, as a topic may require.
func addressOfDamaged(tx *store.Tx, reply store.OutboxReply) (chat.Address, error) {
	to, err := tx.AddressOf(reply.Conversation)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return chat.Address{}, err
	}
	if laneOf(to) == reply.Lane {
		return to, nil
	}
	first, second, _ := strings.Cut(reply.Lane, " ")
	toPerson := chat.Address{User: chat.UserID(second), Direct: true}
	if laneOf(toPerson) == reply.Lane {
		return toPerson, nil
	}
	return chat.Address{Chat: chat.ChatID(first), Thread: chat.ThreadID(second)}, nil
}
