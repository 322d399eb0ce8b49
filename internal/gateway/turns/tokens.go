package turns

import (
	"context"
	"sync"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/budgets"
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
	budgets    []budgets.Budget // the daily and monthly ones

	mu      sync.Mutex
	spent   int              // by the whole turn, including earlier claims
	usage   transcript.Usage // under this claim
	pending settlement
	// spentBudgets holds those of budgets that have refused a call.
	spentBudgets map[agent.OverBudget]budgets.Budget
}

// A settlement is what finished model calls have left to be stored.
type settlement struct {
	charges      []llm.Charge
	reservations []string // the ids of those to delete
}

func newTokenAccount(t *turn) *tokenAccount {
	payer := t.bot.Payer(t.conversation, t.Request().Sender.ID)
	all := budgets.Of(t.bot.Agent(t.conversation.Key.Chat), payer)
	if payer.Delegate != "" {
		all = append(all, budgets.Of(t.agent, payer)...)
	}
	return &tokenAccount{
		turn: t, payer: payer, turnTokens: t.agent.Config().Budget.TurnTokens, budgets: all,
		spent: t.conversation.Spent, spentBudgets: map[agent.OverBudget]budgets.Budget{},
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
func (a *tokenAccount) Admit(ctx context.Context, estimate llm.Estimate) (settle func(), err error) {
	a.mu.Lock()
	spent := a.spent
	a.mu.Unlock()
	if a.turnTokens > 0 && spent >= a.turnTokens {
		return nil, agent.TurnTokens
	}
	if err := a.admitToTree(ctx); err != nil {
		return nil, err
	}
	return a.admitToPeriods(ctx, estimate, store.Amount{})
}

// ForClosing implements [agent.Account].
func (a *tokenAccount) ForClosing() agent.Account { return closingAccount{a} }

// A closingAccount admits the call for a closing answer. It ignores the turn's budget, and raises the others by the
// call's input. That is enough for the turn that spent a budget, but not for many turns that it stops at once.
type closingAccount struct{ *tokenAccount }

func (a closingAccount) Admit(ctx context.Context, estimate llm.Estimate) (settle func(), err error) {
	return a.admitToPeriods(ctx, estimate, store.Amount{Tokens: estimate.Input, Cost: estimate.InputCost})
}

// admitToPeriods reserves an estimate from the daily and monthly budgets, each raised by allowance, if the agent has any.
func (a *tokenAccount) admitToPeriods(ctx context.Context, estimate llm.Estimate, allowance store.Amount) (settle func(), err error) {
	if len(a.budgets) > 0 {
		return a.reserve(ctx, store.Amount{Tokens: estimate.Total(), Cost: estimate.InputCost + estimate.OutputCost}, allowance)
	}
	a.mu.Lock()
	hasCharges := len(a.pending.charges) > 0
	a.mu.Unlock()
	if hasCharges {
		err = a.turn.write(ctx, writeNothing)
	}
	return func() {}, err
}

// spentBudget returns the daily or monthly budget with this key that has refused a call.
func (a *tokenAccount) spentBudget(key agent.OverBudget) budgets.Budget {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.spentBudgets[key]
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
	var used store.Amount
	for _, c := range s.charges {
		if err := tx.RecordUsage(a.payer, c.Model, c.Usage, c.Cost); err != nil {
			return err
		}
		used.Tokens += c.Usage.Total()
		used.Cost += c.Cost
	}
	if used.Tokens == 0 {
		return nil
	}
	return tx.AddToAgentTotal(a.payer, used)
}
