package turns

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/store"
)

// packReply returns the turn's reply, ready for the outbox. The reply replaces the turn's preview, if it has one.
func (t *turn) packReply(text string) store.OutboxReply {
	reply := t.bot.Outbox.Pack(t.conversation.ID, t.replyOf(text))
	t.markDroppable(reply, t.previewState != "" && t.bot.Config.Streaming)
	return reply
}

// packAnswer returns the reply with the model's text and a notice, and after it a reply for each picture.
func (t *turn) packAnswer(answer illustratedText, notice string) []store.OutboxReply {
	reply := t.packReply(i18n.Paragraphs(answer.text, notice))
	return append([]store.OutboxReply{reply}, t.packUploads(answer.pictures)...)
}

// packStoppedReply is packReply for a turn that a person has stopped. The reply goes first, as the word that the turn has stopped does.
func (t *turn) packStoppedReply(text string) store.OutboxReply {
	reply := t.bot.Outbox.PackStopped(t.conversation.ID, t.replyOf(text))
	reply.Urgent = true
	return reply
}

func (t *turn) replyOf(text string) chat.Reply {
	return chat.Reply{To: t.Request().ReplyAddress(), Language: t.Language(), Text: text, Preview: t.previewState}
}

func enqueueAll(tx *store.Tx, replies []store.OutboxReply) error {
	for _, reply := range replies {
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
	}
	return nil
}

// markDroppable lets a /stop drop what is unsent of a reply, unless no person was waiting for it.
func (t *turn) markDroppable(reply store.OutboxReply, keepFirst bool) {
	if !t.isUnattended() {
		outbox.MarkDroppable(reply.Parts, keepFirst)
	}
}
