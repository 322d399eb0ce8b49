package turns

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

var answeredPrivately = i18n.Phrase{
	English: "My answer uses your own access, so I have sent it to your direct chat with me. " +
		"If it does not arrive, write to me there once and ask again.",
	Chinese: "这个回答用到了你个人的访问权限，所以我已私聊发给你。如果没有收到，请先私聊我一次，再重新提问。",
}

// isPrivate reports whether what the model writes from now on is for the asker alone.
func (t *turn) isPrivate() bool {
	return transcript.OpenTurn(t.entries).Privacy() == transcript.Private
}

// loadJob reads the job that an open turn is the run of, unless it has been removed since.
func (t *turn) loadJob(ctx context.Context) error {
	if len(t.taken) == 0 || !t.isScheduledRun() {
		return nil
	}
	job, err := t.store.Read(ctx).Job(t.taken[0].Job)
	if errors.Is(err, assistant.ErrNotFound) {
		return nil
	}
	t.job = job
	return err
}

// answersInChat reports whether the asker has said that the group may see the answer.
func (t *turn) answersInChat() bool {
	return t.job.AnswersInChat || slices.ContainsFunc(transcript.OpenTurn(t.entries).Requests(), func(r transcript.User) bool {
		return r.AnswersInChat
	})
}

// shareCard returns the card that follows a private answer.
func (t *turn) shareCard() *chat.Card {
	if t.job.ID != 0 {
		return commands.ShareRunCard(t.conversation, t.job, t.Language())
	}
	request := transcript.OpenTurn(t.entries)[0].User.Text
	if t.isReport() { // its text is the gateway's
		request = ""
	}
	return commands.ShareCard(t.conversation, request, t.Language())
}

// packPrivate returns a reply with what a private turn has written for the asker alone. It has no parts if text is empty.
func (t *turn) packPrivate(text string, thumbs chat.Thumbs) store.OutboxReply {
	if text == "" {
		return store.OutboxReply{}
	}
	text = mentions.AsNames(text)
	reply := t.bot.Outbox.Pack(t.conversation.ID, chat.Reply{To: t.Place().Address(), Language: t.Language(), Text: text, Thumbs: thumbs})
	reply.Turn = t.conversation.Turn
	reply.Key = store.PrivateReplyKey(t.Request().Sender.ID)
	return reply
}

// packPrivateEnding returns the turn's last replies to the asker alone, and the notice
// that points to them from the group. Both are empty if text is, as it is in most turns.
func (t *turn) packPrivateEnding(ending agent.Ending, text string) (replies []store.OutboxReply, notice string, err error) {
	if text == "" {
		return nil, "", nil
	}
	answer := preparedAnswer{text: text}
	var card *chat.Card
	if ending.Answer.Assistant != nil {
		answer.text, answer.pictures, err = t.stagePictures(text)
		if err != nil {
			return nil, "", err
		}
		card = t.shareCard()
	}
	if !t.isUnattended() {
		notice = answeredPrivately.In(t.Language())
	}
	to := t.Place().Address()
	replies = append([]store.OutboxReply{t.packPrivate(answer.text, t.thumbsFor(ending.End, text))}, t.packUploads(to, answer.pictures)...)
	if card != nil {
		replies = append(replies, t.bot.Outbox.Pack(t.conversation.ID, chat.Reply{To: to, Language: t.Language(), Card: card}))
	}
	return replies, notice, nil
}

// removePersonalFiles deletes what the gateway saved in a group's workspace from one person's reads, before the next turn can open it.
func (t *turn) removePersonalFiles() {
	paths := transcript.OpenTurn(t.entries).PersonalFiles()
	if len(paths) == 0 {
		return
	}
	if _, err := workspace.RemoveFiles(t.bot.Workspace(t.conversation.Key), paths); err != nil {
		t.log().Error("cannot delete the files of a personal result", zap.Error(err))
	}
}
