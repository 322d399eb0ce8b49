package store

import "errors"

// ReservationTerm is how long a reservation lasts unless it is renewed. So a crash leaks no tokens.
const ReservationTerm = 2 * LeaseTerm

// A Reservation holds tokens back from the daily budgets while a model call is in flight.
type Reservation struct {
	ID    string // random
	Payer Payer
	// Epoch is that of the lease on the payer's conversation, or zero for a stateless turn.
	Epoch  int64
	Tokens int
}

// BudgetUse is how much of a daily budget is taken, in tokens.
type BudgetUse struct {
	Spent    int
	Reserved int
}

// LockBudgets makes the transactions that reserve from the budgets of r's agents run one at a time. It also deletes
// the reservations that have expired, and those that were made under an earlier lease on r's conversation.
func (tx *Tx) LockBudgets(r Reservation) error {
	for _, agent := range r.Payer.agents() {
		if err := tx.serialize("budgets of " + agent); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE FROM reservations WHERE id IN (SELECT id FROM reservations
		WHERE agent = $1 AND (expires_at <= $2 OR (conversation = $3 AND epoch < $4)) {skip})`,
		r.Payer.Agent, millis(tx.now), r.Payer.Conversation, r.Epoch)
}

// Reserve stores a reservation. Call [Tx.LockBudgets] and check the budgets first.
func (tx *Tx) Reserve(r Reservation) error {
	return tx.exec(`INSERT INTO reservations (id, agent, bot, person, conversation, epoch, tokens, expires_at, delegate)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		r.ID, r.Payer.Agent, r.Payer.Bot, r.Payer.Person, r.Payer.Conversation, r.Epoch, r.Tokens, tx.reservationEnd(), r.Payer.Delegate)
}

// RenewReservation extends a reservation by [ReservationTerm].
func (tx *Tx) RenewReservation(id string) error {
	return tx.exec(`UPDATE reservations SET expires_at = $2 WHERE id = $1`, id, tx.reservationEnd())
}

func (tx *Tx) reservationEnd() millis { return millis(tx.now.Add(ReservationTerm)) }

// DeleteReservation frees a reservation's tokens. Call it in the transaction that records what the call used.
func (tx *Tx) DeleteReservation(id string) error {
	return tx.exec(`DELETE FROM reservations WHERE id = $1`, id)
}

// UseByPerson returns how much p's person has taken today with p's agent.
//
// It reads the reservations first, as UseByAgent does. A call that is
// settled between the two reads is then counted twice rather than not at all.
func (q Queries) UseByPerson(p Payer) (BudgetUse, error) {
	reserved, err := queryOne(q, scanValue[int], `SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT) FROM reservations
		WHERE $1 IN (agent, delegate) AND bot = $2 AND person = $3 AND expires_at > $4`, p.Agent, p.Bot, p.Person, millis(q.now))
	if err != nil {
		return BudgetUse{}, err
	}
	spent, err := q.SpentByPerson(p)
	return BudgetUse{Spent: spent.Total(), Reserved: reserved}, err
}

// UseByAgent returns how much p's agent has taken today, for everyone.
func (q Queries) UseByAgent(p Payer) (BudgetUse, error) {
	reserved, err := queryOne(q, scanValue[int], `SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT)
		FROM reservations WHERE expires_at > $2 AND $1 IN (agent, delegate)`, p.Agent, millis(q.now))
	if err != nil {
		return BudgetUse{}, err
	}
	total, err := q.agentTotal(p.Agent)
	if !errors.Is(err, ErrNotFound) {
		return BudgetUse{Spent: total, Reserved: reserved}, err
	}
	spent, err := q.SpentByAgent(p)
	return BudgetUse{Spent: spent.Total(), Reserved: reserved}, err
}

func (q Queries) agentTotal(agent string) (int, error) {
	return queryOne(q, scanValue[int], `SELECT tokens FROM agent_totals WHERE agent = $1 AND day = $2`, agent, q.today())
}

// StartAgentTotal starts today's running total of p's agent, unless it has one. With that total,
// [Queries.UseByAgent] reads one row instead of one for each of the day's conversations.
func (tx *Tx) StartAgentTotal(p Payer) error {
	_, err := tx.agentTotal(p.Agent)
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	spent, err := tx.SpentByAgent(p)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO agent_totals (agent, day, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (agent) DO UPDATE SET day = excluded.day, tokens = excluded.tokens`, p.Agent, tx.today(), spent.Total())
}

// AddToAgentTotal adds tokens to the running total of each of p's agents that has one for today.
// Call it once, after the transaction's calls of [Tx.RecordUsage], so that rows are always locked in one order.
func (tx *Tx) AddToAgentTotal(p Payer, tokens int) error {
	for _, agent := range p.agents() {
		err := tx.exec(`UPDATE agent_totals SET tokens = tokens + $3 WHERE agent = $1 AND day = $2`, agent, tx.today(), tokens)
		if err != nil {
			return err
		}
	}
	return nil
}
