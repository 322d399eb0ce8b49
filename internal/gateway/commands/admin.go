package commands

import (
	"errors"
	"regexp"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const shownAdmitted = 100

var personID = regexp.MustCompile(`^[\w.:-]{1,128}$`)

func approve(c *Call) error { return c.answerApproval(true) }

func deny(c *Call) error { return c.answerApproval(false) }

func (c *Call) answerApproval(approve bool) error {
	said, err := approvals.HandleAnswer(c.Tx, c.Bot, approvals.Answer{ID: c.argument(), Approve: approve, Message: c.Item.Message}, c.Language)
	return errors.Join(err, c.answer(said))
}

func admit(c *Call) error {
	if c.argument() != "" {
		return c.decideAdmission(true, i18n.Admitted)
	}
	people, err := c.Tx.AccessRecords(c.Bot.Name, store.Admitted, shownAdmitted)
	lines := []string{c.word(i18n.AdmittedPeople, len(people))}
	for _, a := range people {
		lines = append(lines, "- `"+string(a.Person)+"`")
	}
	return errors.Join(err, c.answer(lines...))
}

func revoke(c *Call) error { return c.decideAdmission(false, i18n.Revoked) }

func (c *Call) decideAdmission(admit bool, done i18n.Phrase) error {
	if !personID.MatchString(c.argument()) {
		return c.misused()
	}
	return errors.Join(access.Decide(c.Tx, c.Bot, chat.UserID(c.argument()), admit, c.sender()), c.say(done, c.argument()))
}

func pressAdmission(c *Call, id string, admit bool) (toast string, err error) {
	if !c.Bot.IsAdmin(c.sender()) {
		return c.word(i18n.AdminsOnly), nil
	}
	a, err := c.Tx.AccessRecordByID(c.Bot.Name, id)
	if err != nil {
		return "", err
	}
	return c.word(i18n.Done), access.Decide(c.Tx, c.Bot, a.Person, admit, c.sender())
}

func resend(c *Call) error {
	count, err := c.Tx.Resend(c.Bot.Name, 0, c.Tx.Now().Add(-24*time.Hour))
	return errors.Join(err, c.say(i18n.Resent, count))
}
