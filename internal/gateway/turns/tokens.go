package turns

import (
	"context"
	"sync"

	"gatewayd/internal/agent"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A tokenAccount counts a turn's tokens and enforces its agent's budgets. It implements [llm.Account].
//
// A charge is recorded with the turn's next write, so it usually costs no
// commit of its own. It is recorded at the latest before the next model call.
type tokenAccount struct {
	turn   *turn
	payer  store.Payer
	budget agent.Budget

	mu      sync.Mutex
	spent   int              // by the whole turn, including earlier claims
	usage   transcript.Usage // under this claim
	pending []llm.Charge     // not yet in the store
}

func newTokenAccount(t *turn) *tokenAccount {
	return &tokenAccount{
		turn:   t,
		payer:  t.bot.Payer(t.conversation, t.Request().Sender.ID),
		budget: t.agent.Config().Budget,
		spent:  t.conversation.Spent,
	}
}

// Charge counts the tokens of one model call.
func (a *tokenAccount) Charge(c llm.Charge) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent += c.Usage.Total()
	a.usage = a.usage.Plus(c.Usage)
	a.pending = append(a.pending, c)
}

// Admit returns an [agent.OverBudget] if a budget forbids another model call.
func (a *tokenAccount) Admit(ctx context.Context) error {
	a.mu.Lock()
	spent := a.spent
	hasPending := len(a.pending) > 0
	a.mu.Unlock()
	if hasPending {
		if err := a.turn.write(ctx, writeNothing); err != nil {
			return err
		}
	}
	if limit := a.budget.TurnTokens; limit > 0 && spent >= limit {
		return agent.TurnTokens
	}
	q := a.turn.store.Read(ctx)
	if err := a.checkDaily(agent.UserDailyTokens, q.SpentByPerson); err != nil {
		return err
	}
	return a.checkDaily(agent.DailyTokens, q.SpentByAgent)
}

// checkDaily returns budget as an error if today's spending has reached its limit.
func (a *tokenAccount) checkDaily(budget agent.OverBudget, spentToday func(store.Payer) (store.Spending, error)) error {
	limit := a.limit(budget)
	if limit == 0 {
		return nil
	}
	spent, err := spentToday(a.payer)
	if err != nil {
		return err
	}
	if spent.Total() >= limit {
		return budget
	}
	return nil
}

func (a *tokenAccount) limit(budget agent.OverBudget) int {
	switch budget {
	case agent.TurnTokens:
		return a.budget.TurnTokens
	case agent.UserDailyTokens:
		return a.budget.UserDailyTokens
	}
	return a.budget.DailyTokens
}

// takePending removes and returns the charges that are not yet in the store.
// The account is nil until the turn has been opened, and then has none.
func (a *tokenAccount) takePending() []llm.Charge {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	charges := a.pending
	a.pending = nil
	return charges
}

// restorePending takes back charges whose transaction has failed.
func (a *tokenAccount) restorePending(charges []llm.Charge) {
	if len(charges) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending = append(a.pending, charges...)
}

func (a *tokenAccount) record(tx *store.Tx, charges []llm.Charge) error {
	for _, c := range charges {
		if err := tx.RecordUsage(a.payer, c.Model, c.Usage, c.Cost); err != nil {
			return err
		}
	}
	return nil
}
