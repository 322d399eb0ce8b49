package turns

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/store"
)

// A preparedAnswer is the model's text as the chat will get it.
type preparedAnswer struct {
	text     string
	mentions []chat.UserID
	thumbs   chat.Thumbs
	pictures []chat.Upload // they follow the text, in the place of its Markdown images
}

// prepareAnswer may call the platform and write to the store, so it must not run inside a transaction.
func (t *turn) prepareAnswer(text string) (answer preparedAnswer, err error) {
	if t.isTask() { // no chat gets its text
		return preparedAnswer{text: text}, nil
	}
	text, answer.pictures, err = t.stagePictures(text)
	if err != nil {
		return preparedAnswer{}, err
	}
	answer.text, answer.mentions = t.markMentions(text)
	return answer, nil
}

// packAnswer returns the reply with the model's text and a notice, and after it a reply for each picture.
// The first replaces the turn's preview, if it has one.
func (t *turn) packAnswer(answer preparedAnswer, notice string) []store.OutboxReply {
	r := t.replyOf(i18n.Paragraphs(answer.text, notice))
	r.Mentions = answer.mentions
	r.Thumbs = answer.thumbs
	reply := t.bot.Outbox.Pack(t.conversation.ID, r)
	reply.Turn = t.conversation.Turn
	t.markDroppable(reply, t.previewState != "" && t.bot.Config.Streaming)
	return append([]store.OutboxReply{reply}, t.packUploads(r.To, answer.pictures)...)
}

// packStoppedReply is packAnswer for a turn that a person has stopped. The reply goes first, as the word that the turn has stopped does.
func (t *turn) packStoppedReply(text string) store.OutboxReply {
	reply := t.bot.Outbox.PackStopped(t.conversation.ID, t.replyOf(text))
	reply.Turn = t.conversation.Turn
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
