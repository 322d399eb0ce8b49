package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// A BudgetPeriod is the time that a budget is for, in the daemon's time zone.
type BudgetPeriod int

// The periods.
const (
	Today BudgetPeriod = iota
	ThisMonth
)

// EndOf returns the midnight at which a period's totals start again.
func (q Queries) EndOf(period BudgetPeriod) time.Time {
	year, month, day := q.now.Local().Date()
	if period == ThisMonth {
		return time.Date(year, month+1, 1, 0, 0, 0, 0, time.Local)
	}
	return time.Date(year, month, day+1, 0, 0, 0, 0, time.Local)
}

// An Amount is some tokens and their cost.
type Amount struct {
	Tokens int
	Cost   float64
}

func scanAmount(a *Amount) []any { return []any{&a.Tokens, &a.Cost} }

// BudgetUse is how much of a budget is taken.
type BudgetUse struct {
	Spent    Amount
	Reserved Amount
}

const reservedSums = `SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT), coalesce(sum(cost), 0) FROM reservations`

// UseByPerson returns how much p's person has taken with p's agent in a period.
//
// It reads the reservations first, as UseByAgent does. A call that is
// settled between the two reads is then counted twice rather than not at all.
func (q Queries) UseByPerson(p Payer, period BudgetPeriod) (use BudgetUse, err error) {
	use.Reserved, err = queryOne(q, scanAmount, reservedSums+` WHERE $1 IN (agent, delegate) AND bot = $2 AND person = $3 AND expires_at > $4`,
		p.Agent, p.Bot, p.Person, millis(q.now))
	if err != nil {
		return use, err
	}
	use.Spent, err = q.sumUsage(period, p.Agent, ` AND bot = $3 AND person = $4`, p.Bot, p.Person)
	return use, err
}

// UseByAgent returns how much p's agent has taken in a period, for everyone.
func (q Queries) UseByAgent(p Payer, period BudgetPeriod) (use BudgetUse, err error) {
	use.Reserved, err = queryOne(q, scanAmount, reservedSums+` WHERE expires_at > $2 AND $1 IN (agent, delegate)`, p.Agent, millis(q.now))
	if err != nil {
		return use, err
	}
	use.Spent, err = q.agentTotal(p.Agent, period)
	if errors.Is(err, ErrNotFound) {
		use.Spent, err = q.sumUsage(period, p.Agent, "")
	}
	return use, err
}

// inMonth is true of the days of the month $1. It lists them, because with
// a range of days the query would read everyone's rows to find one person's.
var inMonth = sync.OnceValue(func() string {
	days := make([]string, 31)
	for i := range days {
		days[i] = fmt.Sprintf(`CAST($1 AS TEXT) || '-%02d'`, i+1)
	}
	return `day IN (` + strings.Join(days, ", ") + `)`
})

// sumUsage sums the usage that counts against an agent in a period. The arguments of the further condition begin at $3.
func (q Queries) sumUsage(period BudgetPeriod, agent, condition string, args ...any) (Amount, error) {
	inPeriod, date := `day = $1`, q.today()
	if period == ThisMonth {
		inPeriod, date = inMonth(), q.now.Local().Format("2006-01")
	}
	rows := `SELECT input, output, cost FROM usage WHERE ` + inPeriod + condition
	return queryOne(q, scanAmount, `SELECT CAST(coalesce(sum(input + output), 0) AS BIGINT), coalesce(sum(cost), 0)
		FROM (`+rows+` AND agent = $2 UNION ALL `+rows+` AND delegate = $2 AND delegate <> '') counted`, append([]any{date, agent}, args...)...)
}

func (q Queries) agentTotal(agent string, period BudgetPeriod) (Amount, error) {
	columns := `tokens, cost`
	if period == ThisMonth {
		columns = `month_tokens, month_cost`
	}
	return queryOne(q, scanAmount, `SELECT `+columns+` FROM agent_totals WHERE agent = $1 AND day = $2`, agent, q.today())
}

// StartAgentTotal starts the running totals of p's agent, unless that has been done today. With those
// totals, [Queries.UseByAgent] reads one row instead of one for each conversation of each day.
func (tx *Tx) StartAgentTotal(p Payer) error {
	_, err := tx.agentTotal(p.Agent, Today)
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	month, err := tx.sumUsage(ThisMonth, p.Agent, "")
	if err != nil {
		return err
	}
	today, err := tx.sumUsage(Today, p.Agent, "")
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO agent_totals (agent, day, tokens, cost, month_tokens, month_cost) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (agent) DO UPDATE SET day = excluded.day, tokens = excluded.tokens, cost = excluded.cost,
			month_tokens = excluded.month_tokens, month_cost = excluded.month_cost`,
		p.Agent, tx.today(), today.Tokens, today.Cost, month.Tokens, month.Cost)
}

// AddToAgentTotal adds to the running totals of each of p's agents that has started them today.
// Call it once, after the transaction's calls of [Tx.RecordUsage], so that rows are always locked in one order.
func (tx *Tx) AddToAgentTotal(p Payer, used Amount) error {
	for _, agent := range p.agents() {
		err := tx.exec(`UPDATE agent_totals SET tokens = tokens + $3, cost = cost + $4, month_tokens = month_tokens + $3, month_cost = month_cost + $4
			WHERE agent = $1 AND day = $2`, agent, tx.today(), used.Tokens, used.Cost)
		if err != nil {
			return err
		}
	}
	return nil
}
