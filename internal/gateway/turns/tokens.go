package turns

import (
	"context"
	"slices"
	"sync"

	"gatewayd/internal/agent"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A tokenAccount counts a turn's tokens and enforces its agent's budgets. It implements [agent.Account].
//
// A charge is recorded with the turn's next write, so it usually costs no
// commit of its own. It is recorded at the latest before the next model call.
type tokenAccount struct {
	turn       *turn
	payer      store.Payer
	turnTokens int
	daily      []dailyBudget

	mu      sync.Mutex
	spent   int              // by the whole turn, including earlier claims
	usage   transcript.Usage // under this claim
	pending settlement
	// spentLimits holds the limits of the daily budgets that have refused a call.
	spentLimits map[agent.OverBudget]int
}

// A dailyBudget is one agent's limit on the tokens of a day, for the asker or for everyone.
type dailyBudget struct {
	kind  agent.OverBudget
	payer store.Payer
	limit int
}

// dailyBudgets returns the daily budgets that an agent sets.
func dailyBudgets(of *agent.Agent, payer store.Payer) []dailyBudget {
	payer.Agent = of.Name()
	limits := of.Config().Budget
	budgets := []dailyBudget{{agent.UserDailyTokens, payer, limits.UserDailyTokens}, {agent.DailyTokens, payer, limits.DailyTokens}}
	return slices.DeleteFunc(budgets, func(b dailyBudget) bool { return b.limit == 0 })
}

func (b dailyBudget) use(q store.Queries) (store.BudgetUse, error) {
	if b.kind == agent.UserDailyTokens {
		return q.UseByPerson(b.payer)
	}
	return q.UseByAgent(b.payer)
}

// A settlement is what finished model calls have left to be stored.
type settlement struct {
	charges      []llm.Charge
	reservations []string // the ids of those to delete
}

func newTokenAccount(t *turn) *tokenAccount {
	payer := t.bot.Payer(t.conversation, t.Request().Sender.ID)
	daily := dailyBudgets(t.bot.Agent(t.conversation.Key.Chat), payer)
	if payer.Delegate != "" {
		daily = append(daily, dailyBudgets(t.agent, payer)...)
	}
	return &tokenAccount{
		turn: t, payer: payer, turnTokens: t.agent.Config().Budget.TurnTokens, daily: daily,
		spent: t.conversation.Spent, spentLimits: map[agent.OverBudget]int{},
	}
}

// Charge counts the tokens of one model call.
func (a *tokenAccount) Charge(c llm.Charge) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent += c.Usage.Total()
	a.usage = a.usage.Plus(c.Usage)
	a.pending.charges = append(a.pending.charges, c)
}

// Admit returns an [agent.OverBudget] if a budget forbids another model call.
func (a *tokenAccount) Admit(ctx context.Context, estimate transcript.Usage) (settle func(), err error) {
	a.mu.Lock()
	spent := a.spent
	a.mu.Unlock()
	if a.turnTokens > 0 && spent >= a.turnTokens {
		return nil, agent.TurnTokens
	}
	if err := a.admitToTree(ctx); err != nil {
		return nil, err
	}
	return a.admitDaily(ctx, estimate.Total(), 0)
}

// ForClosing implements [agent.Account].
func (a *tokenAccount) ForClosing() agent.Account { return closingAccount{a} }

// A closingAccount admits the call for a closing answer. It ignores the turn's budget, and raises the daily ones by the
// call's input. That is enough for the turn that spent a budget, but not for many turns that it stops at once.
type closingAccount struct{ *tokenAccount }

func (a closingAccount) Admit(ctx context.Context, estimate transcript.Usage) (settle func(), err error) {
	return a.admitDaily(ctx, estimate.Total(), estimate.Input)
}

// admitDaily reserves tokens from the daily budgets, each raised by allowance, if the agent has any.
func (a *tokenAccount) admitDaily(ctx context.Context, tokens, allowance int) (settle func(), err error) {
	if len(a.daily) > 0 {
		return a.reserve(ctx, tokens, allowance)
	}
	a.mu.Lock()
	hasCharges := len(a.pending.charges) > 0
	a.mu.Unlock()
	if hasCharges {
		err = a.turn.write(ctx, writeNothing)
	}
	return func() {}, err
}

// limit returns the size of the budget that has stopped the turn.
func (a *tokenAccount) limit(budget agent.OverBudget) int {
	if budget == agent.TurnTokens {
		return a.turnTokens
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.spentLimits[budget]
}

// takePending removes and returns what is not yet in the store.
// The account is nil until the turn has been opened, and then has nothing.
func (a *tokenAccount) takePending() settlement {
	if a == nil {
		return settlement{}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.pending
	a.pending = settlement{}
	return taken
}

// restorePending takes back a settlement whose transaction has failed.
func (a *tokenAccount) restorePending(s settlement) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending.charges = append(a.pending.charges, s.charges...)
	a.pending.reservations = append(a.pending.reservations, s.reservations...)
}

// record stores a settlement. The tokens that were reserved are freed in the commit that counts those that were used.
func (a *tokenAccount) record(tx *store.Tx, s settlement) error {
	for _, id := range s.reservations {
		if err := tx.DeleteReservation(id); err != nil {
			return err
		}
	}
	tokens := 0
	for _, c := range s.charges {
		if err := tx.RecordUsage(a.payer, c.Model, c.Usage, c.Cost); err != nil {
			return err
		}
		tokens += c.Usage.Total()
	}
	if tokens == 0 {
		return nil
	}
	return tx.AddToAgentTotal(a.payer, tokens)
}
