package api

// waiting counts what waits for an operator.
type waiting struct {
	Approvals   int `json:"approvals"`
	Admissions  int `json:"admissions"`
	Undelivered int `json:"undelivered"`
}

func (a *API) waiting(r *request) (any, error) {
	pending, err := a.pendingApprovals(r)
	if err != nil {
		return nil, err
	}
	counts := waiting{Approvals: len(pending)}
	for _, bot := range a.botsOf(r) {
		strangers, err := r.db.CountStrangers(bot.Name)
		if err != nil {
			return nil, err
		}
		counts.Admissions += strangers
	}
	backlogs, err := r.db.Undelivered()
	for _, backlog := range backlogs {
		if r.principal().Bots.Matches(backlog.Bot) {
			counts.Undelivered += backlog.Count
		}
	}
	return counts, err
}
