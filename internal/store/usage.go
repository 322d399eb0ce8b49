package store

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// A Payer identifies whom a model call's tokens are counted against.
type Payer struct {
	// Agent is the chat's agent.
	Agent string
	// Delegate is set for a task that runs as another agent. The tokens count against both.
	Delegate     string
	Bot          chat.BotID
	Person       chat.UserID
	Conversation int64
}

// agents returns the agents that p's tokens count against, in the order in which they are locked.
func (p Payer) agents() []string {
	if p.Delegate == "" {
		return []string{p.Agent}
	}
	return []string{min(p.Agent, p.Delegate), max(p.Agent, p.Delegate)}
}

// Spending is the total usage and cost of some model calls.
type Spending struct {
	transcript.Usage
	Requests int
	Cost     float64
}

const spendingSums = `CAST(coalesce(sum(requests), 0) AS BIGINT), CAST(coalesce(sum(input), 0) AS BIGINT),
	CAST(coalesce(sum(cached), 0) AS BIGINT), CAST(coalesce(sum(output), 0) AS BIGINT), coalesce(sum(cost), 0)`

func scanSpending(s *Spending) []any {
	return []any{&s.Requests, &s.Input, &s.Cached, &s.Output, &s.Cost}
}

func (q Queries) today() string { return q.now.Local().Format(time.DateOnly) }

// RecordUsage adds one model call to today's totals and to the open turn's. It records
// the person's departments with it, so that a later move changes no report of the past.
func (tx *Tx) RecordUsage(p Payer, model string, u transcript.Usage, cost float64) error {
	err := tx.exec(`INSERT INTO usage (day, agent, bot, person, conversation, model, requests, input, cached, output, cost, delegate, departments)
		VALUES ($1, $2, $3, $4, $5, $6, 1, $7, $8, $9, $10, $11, coalesce((SELECT departments FROM people WHERE bot = $3 AND person = $4), ''))
		ON CONFLICT (day, agent, bot, person, conversation, model) DO UPDATE SET requests = usage.requests + 1,
			input = usage.input + excluded.input, cached = usage.cached + excluded.cached,
			output = usage.output + excluded.output, cost = usage.cost + excluded.cost, departments = excluded.departments`,
		tx.today(), p.Agent, p.Bot, p.Person, p.Conversation, model, u.Input, u.Cached, u.Output, cost, p.Delegate)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE conversations SET spent = spent + $2 WHERE id = $1`, p.Conversation, u.Total())
}

// todayOfAgent selects the usage of the day $1 that counts against the agent $2.
const todayOfAgent = `(SELECT * FROM usage WHERE day = $1 AND agent = $2
	UNION ALL SELECT * FROM usage WHERE day = $1 AND delegate = $2 AND delegate <> '') counted`

// SpentByAgent sums what p's agent has spent today, for everyone. That includes the tasks that were handed to it.
func (q Queries) SpentByAgent(p Payer) (Spending, error) {
	return queryOne(q, scanSpending, `SELECT `+spendingSums+` FROM `+todayOfAgent, q.today(), p.Agent)
}

// SpentByPerson sums what p's person has spent with p's agent today.
func (q Queries) SpentByPerson(p Payer) (Spending, error) {
	return queryOne(q, scanSpending, `SELECT `+spendingSums+` FROM `+todayOfAgent+` WHERE bot = $3 AND person = $4`,
		q.today(), p.Agent, p.Bot, p.Person)
}

// LatestAgentOf returns an agent that has worked in a conversation on its latest day, or "".
func (q Queries) LatestAgentOf(conversation int64) (string, error) {
	return optional(queryOne(q, scanValue[string], `SELECT agent FROM usage WHERE conversation = $1 ORDER BY day DESC LIMIT 1`, conversation))
}

// SpentInConversation sums what p's conversation has ever spent.
func (q Queries) SpentInConversation(p Payer) (Spending, error) {
	return queryOne(q, scanSpending, `SELECT `+spendingSums+` FROM usage WHERE conversation = $1`, p.Conversation)
}
