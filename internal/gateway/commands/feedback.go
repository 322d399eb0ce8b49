package commands

import (
	"errors"
	"time"
	"unicode/utf8"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/ratings"
	"gatewayd/internal/store"
)

const (
	// maxReason is how many characters a rating's reason may have.
	maxReason = 2000
	// reasonWindow is how long after a rating /feedback is taken to be about it.
	reasonWindow = 24 * time.Hour
)

var (
	ratedGood = i18n.Phrase{English: "Thank you.", Chinese: "感谢反馈。"}
	ratedBad  = i18n.Phrase{
		English: "Thank you. To say what was wrong, send me /feedback and the reason. In a group, mention me first.",
		Chinese: "感谢反馈。想说明哪里不好，请发送“/反馈 原因”，群里请先 @ 我。",
	}
	ratedBadWithMention = i18n.Phrase{
		English: "Thank you. To say what was wrong, mention me, and then write /feedback and the reason.",
		Chinese: "感谢反馈。想说明哪里不好，请先 @ 我，再写“/反馈 原因”。",
	}
	reasonSaved   = i18n.Phrase{English: "Thank you. I have added that to your rating.", Chinese: "感谢反馈，已把原因附在你的评价上。"}
	reasonTooLong = i18n.Phrase{
		English: "A reason may have up to %d characters. Please shorten it and send it again.",
		Chinese: "原因最多 %d 个字，请缩短后再发一次。",
	}
	nothingRated = i18n.Phrase{
		English: "First press 👍 or 👎 under the answer that you mean, and then send this again.",
		Chinese: "请先点一下那条回答下面的 👍 或 👎，然后再发一次。",
	}
)

// pressThumb records a rating. It sends no message, so that a rating disturbs nobody in a group.
func (in *Invocation) pressThumb(p chat.Press) (toast string, err error) {
	if utf8.RuneCountInString(p.Reason) > maxReason {
		return in.text(reasonTooLong, maxReason), nil
	}
	p.Reason = in.Bot.Secrets.String(p.Reason)
	rating, err := ratings.RecordPress(in.Tx, in.Bot.Name, p)
	switch {
	case err != nil || rating == chat.Unrated:
		return "", err
	case rating == chat.RatedBad && p.Reason == "" && in.Bot.Config.Feedback:
		return in.text(invitationToExplain(in.Bot)), nil
	}
	return in.text(ratedGood), nil
}

// invitationToExplain says how to give a reason. Slack has a /feedback of its own, which would send the reason to Slack.
func invitationToExplain(bot *bots.Bot) i18n.Phrase {
	if platform, ok := bot.Adapter.(chat.SlashReserver); ok && platform.ReservesSlash() {
		return ratedBadWithMention
	}
	return ratedBad
}

func hasFeedback(bot *bots.Bot) bool { return bot.Config.Feedback }

// runFeedback gives a reason for one of the sender's ratings.
func runFeedback(in *Invocation) error {
	reason := in.argument()
	if reason == "" {
		return in.replyUsage()
	}
	if utf8.RuneCountInString(reason) > maxReason {
		return in.reply(reasonTooLong, maxReason)
	}
	rating, err := in.ratingToExplain()
	if errors.Is(err, store.ErrNotFound) {
		return in.reply(nothingRated)
	}
	if err != nil {
		return err
	}
	rating.Reason = in.Bot.Secrets.String(reason)
	if err := in.Tx.SaveRating(rating); err != nil {
		return err
	}
	return in.reply(reasonSaved)
}

// ratingToExplain returns the sender's rating of the answer that the command quotes, or else their latest.
// The latest may be from another chat, so that the reason for a rating in a group can be given in private.
func (in *Invocation) ratingToExplain() (store.Rating, error) {
	quoted, err := in.Tx.SentMessage(in.Bot.Name, in.Item.Message.Quotes)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Rating{}, err
	}
	if quoted.Turn != 0 {
		return in.Tx.RatingOf(quoted.Conversation, quoted.Turn, in.sender())
	}
	return in.Tx.LatestRatingBy(in.Bot.Name, in.sender(), in.Tx.Now().Add(-reasonWindow))
}
