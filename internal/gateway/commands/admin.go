package commands

import (
	"regexp"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// maxListedPeople bounds the list that /admit gives.
	maxListedPeople = 100
	// resendWindow is how far back /resend looks for replies that were given up.
	resendWindow = 24 * time.Hour
)

var personID = regexp.MustCompile(`^[\w.:-]{1,128}$`)

var (
	doneToast  = i18n.Phrase{English: "Done.", Chinese: "已完成。"}
	adminsOnly = i18n.Phrase{
		English: "Only an admin of this bot can do that, and you are not one.",
		Chinese: "只有这个机器人的管理员可以操作，你不是管理员。",
	}
	accessGranted = i18n.Phrase{English: "`%s` is let in.", Chinese: "已允许 `%s` 使用。"}
	accessRevoked = i18n.Phrase{
		English: "`%s` is no longer let in, unless the configuration lists them.",
		Chinese: "已撤销 `%s` 的使用权限（配置文件中列出的除外）。",
	}
	admittedPeople = i18n.Phrase{English: "People let in by an admin: %d", Chinese: "由管理员允许使用的人：%d"}
	resent         = i18n.Phrase{English: "Replies that I am sending again: %d.", Chinese: "正在重新发送 %d 条回复。"}
)

func runApprove(in *Invocation) error { return in.answerApproval(true) }

func runDeny(in *Invocation) error { return in.answerApproval(false) }

func (in *Invocation) answerApproval(approve bool) error {
	answer := approvals.Answer{ID: in.argument(), Approve: approve, Message: in.Item.Message}
	text, err := approvals.HandleAnswer(in.Tx, in.Bot, answer, in.Language)
	if err != nil {
		return err
	}
	return in.replyLines(text)
}

func runAdmit(in *Invocation) error {
	if in.argument() != "" {
		return in.decideAccess(true, accessGranted)
	}
	records, err := in.Tx.AccessRecords(in.Bot.Name, store.Admitted, maxListedPeople)
	if err != nil {
		return err
	}
	lines := []string{in.text(admittedPeople, len(records))}
	for _, record := range records {
		lines = append(lines, "- `"+string(record.Person)+"`")
	}
	return in.replyLines(lines...)
}

func runRevoke(in *Invocation) error { return in.decideAccess(false, accessRevoked) }

func (in *Invocation) decideAccess(allow bool, confirmation i18n.Phrase) error {
	person := in.argument()
	if !personID.MatchString(person) {
		return in.replyUsage()
	}
	if err := access.Decide(in.Tx, in.Bot, chat.UserID(person), allow, in.sender()); err != nil {
		return err
	}
	return in.reply(confirmation, person)
}

// pressAccess handles a button of the card that asks an admin whether to let a stranger in.
func (in *Invocation) pressAccess(recordID string, allow bool) (toast string, err error) {
	if !in.Bot.IsAdmin(in.sender()) {
		return in.text(adminsOnly), nil
	}
	record, err := in.Tx.AccessRecordByID(in.Bot.Name, recordID)
	if err != nil {
		return "", err
	}
	if err := access.Decide(in.Tx, in.Bot, record.Person, allow, in.sender()); err != nil {
		return "", err
	}
	return in.text(doneToast), nil
}

func runResend(in *Invocation) error {
	count, err := in.Tx.Resend(in.Bot.Name, 0, in.Tx.Now().Add(-resendWindow))
	if err != nil {
		return err
	}
	return in.reply(resent, count)
}
