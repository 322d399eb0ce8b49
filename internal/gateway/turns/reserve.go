package turns

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/gateway/budgets"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// reservationRenewal is how often the reservation of a model call in flight is renewed.
const reservationRenewal = store.ReservationTerm / 3

// budgetBackoff paces the reads with which a call waits for other calls to be settled.
var budgetBackoff = outbound.Backoff{First: 50 * time.Millisecond, Max: time.Second}

// errBudgetReserved means that a budget is not spent, but that calls in flight have reserved all that is left of it.
var errBudgetReserved = errors.New("the rest of the budget is reserved")

// reserve holds an amount back from the budgets until settle is called. If other calls have reserved what
// is left, it waits for them: they usually use less, and nobody is told that a budget is spent before it is.
func (a *tokenAccount) reserve(ctx context.Context, amount, allowance store.Amount) (settle func(), err error) {
	r := store.Reservation{ID: rand.Text(), Payer: a.payer, Epoch: a.turn.conversation.Epoch, Amount: amount}
	err = a.tryReserve(ctx, r, allowance)
	for waits := 1; errors.Is(err, errBudgetReserved); waits++ {
		if !outbound.Sleep(ctx, budgetBackoff.After(waits)) {
			return nil, context.Cause(ctx)
		}
		err = a.checkBudgets(a.turn.store.Read(ctx), allowance)
		if err == nil {
			err = a.tryReserve(ctx, r, allowance)
		}
	}
	if err != nil {
		a.free(r.ID) // a commit that reports an error may still have gone through
		return nil, err
	}

	renewCtx, stopRenewing := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { a.renew(renewCtx, r.ID) })
	return func() {
		stopRenewing()
		renewer.Wait()
		a.free(r.ID)
	}, nil
}

// tryReserve stores r if the budgets have room. It commits the turn's pending charges even if they have none.
func (a *tokenAccount) tryReserve(ctx context.Context, r store.Reservation, allowance store.Amount) error {
	var refusal error
	err := a.turn.write(ctx, func(tx *store.Tx) error {
		if err := tx.LockBudgets(r); err != nil {
			return err
		}
		if err := a.startTotals(tx); err != nil {
			return err
		}
		refusal = a.checkBudgets(tx.Queries, allowance)
		if refusal != nil {
			return nil
		}
		return tx.Reserve(r)
	})
	if err != nil {
		return err
	}
	return refusal
}

// startTotals starts the running total of each agent that has a budget for everyone.
func (a *tokenAccount) startTotals(tx *store.Tx) error {
	for _, budget := range a.budgets {
		if budget.PerPerson {
			continue
		}
		if err := tx.StartAgentTotal(budget.Payer); err != nil {
			return err
		}
	}
	return nil
}

// checkBudgets returns an [agent.OverBudget] or errBudgetReserved unless all budgets, raised by allowance, have room.
func (a *tokenAccount) checkBudgets(q store.Queries, allowance store.Amount) error {
	var refusal error
	for _, budget := range a.budgets {
		spent, reserved, err := budget.Use(q)
		limit := budget.Limit + budget.Measure(allowance)
		switch {
		case err != nil:
			return err
		case spent >= limit:
			a.noteSpent(budget)
			return budget.Key
		case spent+reserved >= limit:
			refusal = errBudgetReserved
		}
	}
	return refusal
}

func (a *tokenAccount) noteSpent(budget budgets.Budget) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spentBudgets[budget.Key] = budget
}

// renew keeps a reservation from expiring until ctx ends.
func (a *tokenAccount) renew(ctx context.Context, id string) {
	for outbound.Sleep(ctx, reservationRenewal) {
		err := a.turn.store.Write(ctx, func(tx *store.Tx) error { return tx.RenewReservation(id) })
		if err != nil && ctx.Err() == nil {
			a.turn.bot.Log.Warn("cannot renew a reservation of tokens", zap.Error(err))
		}
	}
}

// free has the turn's next write delete a reservation.
func (a *tokenAccount) free(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending.reservations = append(a.pending.reservations, id)
}
