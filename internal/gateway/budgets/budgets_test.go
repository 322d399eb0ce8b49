package budgets

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

func spend(t *testing.T, s *store.Store, person chat.UserID, tokens int, cost float64) {
	payer := store.Payer{Agent: "default", Bot: "main", Person: person}
	storetest.Write(t, s, func(tx *store.Tx) error {
		if err := tx.RecordUsage(payer, "model", transcript.Usage{Input: tokens}, cost); err != nil {
			return err
		}
		return tx.AddToAgentTotal(payer, store.Amount{Tokens: tokens, Cost: cost})
	})
}

func TestEachBudgetCountsItsOwnPeoplePeriodAndUnit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.Open(t)
		time.Sleep(time.Until(s.Read(t.Context()).EndOf(store.ThisMonth)))
		spend(t, s, "alice", 100, 1)
		time.Sleep(time.Until(s.Read(t.Context()).EndOf(store.Today)))
		spend(t, s, "alice", 20, 0.1)
		spend(t, s, "alice", 0, 0.2)
		spend(t, s, "bob", 3, 0.04)

		tomorrow := i18n.FormatTime(s.Read(t.Context()).EndOf(store.Today))
		nextMonth := i18n.FormatTime(s.Read(t.Context()).EndOf(store.ThisMonth))
		for settings, want := range map[agent.Budget]struct{ left, notice, until string }{
			{UserDailyTokens: 1000}:    {"daily budget: 980 of 1000 tokens", "You have used your daily", tomorrow},
			{DailyTokens: 1000}:        {"daily budget: 977 of 1000 tokens", "This assistant has used its daily", tomorrow},
			{UserMonthlyTokens: 1000}:  {"monthly budget: 880 of 1000 tokens", "You have used your monthly", nextMonth},
			{MonthlyTokens: 5_000_000}: {"monthly budget: 4999877 of 5000000 tokens", "This assistant has used its monthly", nextMonth},
			{UserDailyCost: 1}:         {"daily budget: 0.7 of 1 in model costs", "You have used your daily", tomorrow},
			{DailyCost: 0.25}:          {"daily budget: 0 of 0.25 in model costs", "This assistant has used its daily", tomorrow},
			{UserMonthlyCost: 2}:       {"monthly budget: 0.7 of 2 in model costs", "You have used your monthly", nextMonth},
			{MonthlyCost: 2}:           {"monthly budget: 0.66 of 2 in model costs", "This assistant has used its monthly", nextMonth},
		} {
			budget := Of(bottest.NewAgent("default", agent.Config{Budget: settings}), store.Payer{Bot: "main", Person: "alice"})[0]
			left, err := budget.DescribeLeft(s.Read(t.Context()), chat.English)
			if err != nil || left != "- Left of your "+want.left+", until "+want.until {
				t.Errorf("%s: got %q, want %+v (%v)", budget.Key, left, want, err)
			}
			if notice := budget.SpentNotice(s.Read(t.Context()), chat.English); !strings.HasPrefix(notice, want.notice) || !strings.Contains(notice, want.until) {
				t.Errorf("%s: got %q, want %+v", budget.Key, notice, want)
			}
		}
	})
}
