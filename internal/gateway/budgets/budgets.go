// Package budgets measures an agent's daily and monthly budgets against the store, and describes them to people.
package budgets

import (
	"math"
	"strconv"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Each of these takes the name of the period, the limit, and the time at which the budget resets.
var (
	spentByPerson = i18n.Phrase{
		English: "You have used your %s budget of %s. It resets at %s.",
		Chinese: "你%s %s 的预算已用完，将于 %s 重置。",
	}
	spentByEveryone = i18n.Phrase{
		English: "This assistant has used its %s budget of %s for everyone. It resets at %s.",
		Chinese: "这个助手%s面向所有人的 %s 预算已用完，将于 %s 重置。",
	}
)

var (
	daily    = i18n.Phrase{English: "daily", Chinese: "今天"}
	monthly  = i18n.Phrase{English: "monthly", Chinese: "本月"}
	inTokens = i18n.Phrase{English: "%s tokens", Chinese: "%s 个 token"}
	inMoney  = i18n.Phrase{English: "%s in model costs", Chinese: "%s（模型费用）"}
	left     = i18n.Phrase{English: "- Left of your %s budget: %s of %s, until %s", Chinese: "- %s预算剩余：%s / %s，将于 %s 重置"}
)

// A Budget is one of an agent's budgets, as it applies to one payer.
type Budget struct {
	agent.PeriodBudget
	Payer store.Payer
}

// Of returns the budgets that an agent sets for a payer.
func Of(a *agent.Agent, payer store.Payer) (budgets []Budget) {
	payer.Agent = a.Name()
	for _, b := range a.Config().Budget.ForPeriods() {
		budgets = append(budgets, Budget{PeriodBudget: b, Payer: payer})
	}
	return budgets
}

// Use returns how much of the budget is spent and how much is reserved, in the unit of its limit.
func (b Budget) Use(q store.Queries) (spent, reserved float64, err error) {
	read := q.UseByAgent
	if b.PerPerson {
		read = q.UseByPerson
	}
	use, err := read(b.Payer, b.period())
	return b.Measure(use.Spent), b.Measure(use.Reserved), err
}

// Measure returns an amount in the unit of the budget's limit.
func (b Budget) Measure(amount store.Amount) float64 {
	if b.InMoney {
		return amount.Cost
	}
	return float64(amount.Tokens)
}

// SpentNotice tells a person that the budget is spent, and when it resets.
func (b Budget) SpentNotice(q store.Queries, language chat.Language) string {
	phrase := spentByEveryone
	if b.PerPerson {
		phrase = spentByPerson
	}
	return phrase.In(language, b.periodName(language), b.describeLimit(language), i18n.FormatTime(q.EndOf(b.period())))
}

// DescribeLeft returns a list item that says how much of the budget is not spent.
func (b Budget) DescribeLeft(q store.Queries, language chat.Language) (string, error) {
	spent, _, err := b.Use(q)
	if err != nil {
		return "", err
	}
	rest := formatNumber(max(0, b.Limit-spent))
	return left.In(language, b.periodName(language), rest, b.describeLimit(language), i18n.FormatTime(q.EndOf(b.period()))), nil
}

func (b Budget) period() store.BudgetPeriod {
	if b.Monthly {
		return store.ThisMonth
	}
	return store.Today
}

func (b Budget) periodName(language chat.Language) string {
	if b.Monthly {
		return monthly.In(language)
	}
	return daily.In(language)
}

func (b Budget) describeLimit(language chat.Language) string {
	if b.InMoney {
		return inMoney.In(language, formatNumber(b.Limit))
	}
	return inTokens.In(language, formatNumber(b.Limit))
}

// formatNumber gives at most four decimals, and none to a whole number.
func formatNumber(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e4)/1e4, 'f', -1, 64)
}
