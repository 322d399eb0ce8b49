package store

// ReservationTerm is how long a reservation lasts unless it is renewed. So a crash leaks no tokens.
const ReservationTerm = 2 * LeaseTerm

// A Reservation holds tokens and money back from the daily and monthly budgets while a model call is in flight.
type Reservation struct {
	ID    string // random
	Payer Payer
	// Epoch is that of the lease on the payer's conversation, or zero for a stateless turn.
	Epoch int64
	Amount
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
	return tx.exec(`INSERT INTO reservations (id, agent, bot, person, conversation, epoch, tokens, expires_at, delegate, cost)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		r.ID, r.Payer.Agent, r.Payer.Bot, r.Payer.Person, r.Payer.Conversation, r.Epoch, r.Tokens, tx.reservationEnd(), r.Payer.Delegate, r.Cost)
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
