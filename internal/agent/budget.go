package agent

import "slices"

// Budget limits all of an agent's model calls: their input and output tokens, and their cost at the models' prices. Zero means no limit.
type Budget struct {
	TurnTokens        int     `mapstructure:"turn_tokens" default:"2000000" min:"0"`
	UserDailyTokens   int     `mapstructure:"user_daily_tokens" min:"0"`
	DailyTokens       int     `mapstructure:"daily_tokens" min:"0"`
	UserMonthlyTokens int     `mapstructure:"user_monthly_tokens" min:"0"`
	MonthlyTokens     int     `mapstructure:"monthly_tokens" min:"0"`
	UserDailyCost     float64 `mapstructure:"user_daily_cost" min:"0"`
	DailyCost         float64 `mapstructure:"daily_cost" min:"0"`
	UserMonthlyCost   float64 `mapstructure:"user_monthly_cost" min:"0"`
	MonthlyCost       float64 `mapstructure:"monthly_cost" min:"0"`
}

// OverBudget is the error with which a model call is refused. Its value is the config key of the budget that is spent.
type OverBudget string

// The budgets that are not for a period.
const (
	TurnTokens OverBudget = "turn_tokens"
	TreeTokens OverBudget = "tree_tokens"
)

func (b OverBudget) Error() string { return "the budget " + string(b) + " is spent" }

// A PeriodBudget is a limit that starts again each day or each calendar month.
type PeriodBudget struct {
	Key   OverBudget
	Limit float64
	// PerPerson means that each person has the limit. Otherwise everyone shares it.
	PerPerson bool
	Monthly   bool
	// InMoney means that Limit is a cost. Otherwise it is a number of tokens.
	InMoney bool
}

// ForPeriods lists the daily and monthly budgets that are set. The monthly ones come first,
// so that someone who has spent both kinds is not told to come back tomorrow.
func (b Budget) ForPeriods() []PeriodBudget {
	if b == (Budget{TurnTokens: b.TurnTokens}) { // spares most turns an allocation
		return nil
	}
	return slices.DeleteFunc([]PeriodBudget{
		{Key: "user_monthly_tokens", Limit: float64(b.UserMonthlyTokens), Monthly: true, PerPerson: true},
		{Key: "user_monthly_cost", Limit: b.UserMonthlyCost, Monthly: true, PerPerson: true, InMoney: true},
		{Key: "monthly_tokens", Limit: float64(b.MonthlyTokens), Monthly: true},
		{Key: "monthly_cost", Limit: b.MonthlyCost, Monthly: true, InMoney: true},
		{Key: "user_daily_tokens", Limit: float64(b.UserDailyTokens), PerPerson: true},
		{Key: "user_daily_cost", Limit: b.UserDailyCost, PerPerson: true, InMoney: true},
		{Key: "daily_tokens", Limit: float64(b.DailyTokens)},
		{Key: "daily_cost", Limit: b.DailyCost, InMoney: true},
	}, func(budget PeriodBudget) bool { return budget.Limit == 0 })
}
