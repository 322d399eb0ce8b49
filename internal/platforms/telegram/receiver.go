package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"gatewayd/internal/chat"
)

const (
	maxToastUnits = 200
	// maxToasts limits the answers to presses that are in flight. One poll returns at most as many updates.
	maxToasts    = 100
	toastTimeout = 5 * time.Second
)

// receiver hands updates to the gateway, one at a time.
type receiver struct {
	sink   chat.Sink
	client *client
	log    *zap.Logger
	toasts errgroup.Group

	me models.User
	// album is the id of the last album that addressed the bot.
	// An album's pictures arrive one by one, and only the first has the caption.
	album string
}

func newReceiver(sink chat.Sink, client *client, log *zap.Logger) *receiver {
	r := &receiver{sink: sink, client: client, log: log}
	r.toasts.SetLimit(maxToasts)
	return r
}

// wait returns once the answer to every press has been sent or has failed.
func (r *receiver) wait() { _ = r.toasts.Wait() }

// receive hands an update to the gateway, and returns nil if the update may be confirmed.
func (r *receiver) receive(ctx context.Context, raw json.RawMessage) error {
	var u models.Update
	switch err := json.Unmarshal(raw, &u); {
	case err != nil:
		r.sink.Malformed(fmt.Errorf("decode an update: %w", err))
	case u.Message != nil:
		return r.message(ctx, u.Message)
	case u.CallbackQuery != nil:
		r.press(ctx, u.CallbackQuery)
	case u.MessageReaction != nil:
		return r.reaction(ctx, u.MessageReaction)
	}
	return nil
}

func (r *receiver) message(ctx context.Context, in *models.Message) error {
	hasSender := in.From != nil || in.SenderChat != nil
	if in.Chat.ID == 0 || in.ID == 0 || !hasSender {
		r.sink.Malformed(errors.New("a message lacks its id, its chat or its sender"))
		return nil
	}
	if opening, found := openingIn(in, r.me); found {
		if err := r.sink.Opened(ctx, opening); err != nil {
			return err
		}
	}
	m, relevant := translate(in, r.me)
	if !relevant {
		return nil
	}
	if in.MediaGroupID != "" {
		m.Mentioned = m.Mentioned || in.MediaGroupID == r.album
		if m.Mentioned {
			r.album = in.MediaGroupID
		}
	}
	return r.sink.Accept(ctx, m)
}

// press hands a press to the gateway. A failure does not block later updates:
// the person is told, and can press again.
func (r *receiver) press(ctx context.Context, q *models.CallbackQuery) {
	press := chat.Press{Action: q.Data, Person: personOf(&q.From)}
	if m := q.Message.Message; m != nil {
		press.Chat = formatID[chat.ChatID](m.Chat.ID)
		press.Message = messageID(m.Chat.ID, m.ID)
	} else if m := q.Message.InaccessibleMessage; m != nil {
		press.Chat = formatID[chat.ChatID](m.Chat.ID)
		press.Message = messageID(m.Chat.ID, m.MessageID)
	} else {
		r.sink.Malformed(errors.New("a click names no message"))
		return
	}
	toast, err := r.sink.Press(ctx, press)
	if err != nil {
		r.log.Warn("a click could not be acted on", zap.Error(err))
		language, _, _ := strings.Cut(q.From.LanguageCode, "-")
		toast = chat.Language(language).Pick("That did not work. Please try again.", "操作未成功，请重试。")
	}
	answer := bot.AnswerCallbackQueryParams{CallbackQueryID: q.ID, Text: truncate(toast, maxToastUnits)}
	r.toasts.TryGo(func() error {
		ctx, cancel := context.WithTimeout(ctx, toastTimeout)
		defer cancel()
		if err := r.client.callDirect(ctx, jsonRequest(answerCallbackQuery, answer, nil)); err != nil {
			r.log.Debug("a click went unanswered", zap.Error(err))
		}
		return nil
	})
}

// reaction reports the difference between a person's old and new reactions.
func (r *receiver) reaction(ctx context.Context, u *models.MessageReactionUpdated) error {
	if u.User == nil { // anonymous
		return nil
	}
	before, after := emojiOf(u.OldReaction), emojiOf(u.NewReaction)
	for _, emoji := range slices.Concat(before, after) {
		had, has := slices.Contains(before, emoji), slices.Contains(after, emoji)
		if had == has {
			continue
		}
		err := r.sink.React(ctx, chat.Reaction{
			Message: messageID(u.Chat.ID, u.MessageID), Person: formatID[chat.UserID](u.User.ID),
			Emoji: emoji, Rating: ratingOf(emoji), Removed: had, At: time.Unix(int64(u.Date), 0),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ratingOf returns the rating that an emoji stands for.
func ratingOf(emoji string) chat.Rating {
	switch emoji {
	case "👍":
		return chat.RatedGood
	case "👎":
		return chat.RatedBad
	}
	return chat.Unrated
}

func emojiOf(reactions []models.ReactionType) (emoji []string) {
	for _, r := range reactions {
		if r.ReactionTypeEmoji != nil {
			emoji = append(emoji, r.ReactionTypeEmoji.Emoji)
		} else if r.ReactionTypeCustomEmoji != nil {
			emoji = append(emoji, "custom_"+r.ReactionTypeCustomEmoji.CustomEmojiID)
		}
	}
	return emoji
}
