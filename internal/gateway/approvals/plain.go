package approvals

import (
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// plainAnswers are the words by which people say yes or no.
var plainAnswers = []string{
	"y", "yes", "yes please", "yeah", "yep", "ok", "okay", "sure", "go", "go ahead", "do it", "proceed",
	"approve", "approved", "allow", "confirm", "confirmed", "lgtm", "n", "no", "nope", "deny", "denied", "reject",
	"是", "是的", "好", "好的", "行", "可以", "同意", "批准", "确认", "确定", "通过", "允许",
	"不", "否", "不行", "不要", "不可以", "不同意", "拒绝",
}

var wordDecidesNothing = i18n.Phrase{
	English: "A word in the chat does not decide the call of `%s`, which still waits.",
	Chinese: "文字回复不能完成审批，对 `%s` 的调用仍在等待。",
}

// IsPlainAnswer reports whether text is just a yes or a no.
func IsPlainAnswer(text string) bool {
	word := strings.Trim(text, " \n\t.!。！")
	return slices.ContainsFunc(plainAnswers, func(answer string) bool { return strings.EqualFold(word, answer) })
}

// HintFor tells a person how to decide a call that is theirs to decide, if their message is a plain yes or no where that call's card is shown.
// For any other message it returns "". The word itself decides nothing, since it could be the answer to something else.
func HintFor(tx *store.Tx, bot *bots.Bot, m chat.Message, language chat.Language) (string, error) {
	if len(m.Attachments) > 0 || !IsPlainAnswer(m.Text) {
		return "", nil
	}
	found, err := candidates(tx, bot, Answer{Message: m})
	found = decidedBy(bot, found, m.Sender)
	if err != nil || len(found) == 0 {
		return "", err
	}
	a := found[len(found)-1]
	return i18n.Lines(wordDecidesNothing.In(language, a.Tool), youMayAnswer.In(language, a.ID, a.ID)), nil
}
