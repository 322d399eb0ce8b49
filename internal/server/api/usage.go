package api

import (
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// maxUsagePage is both the default and the largest size of a page of usage.
const maxUsagePage = 1000

type spending struct {
	Requests int     `json:"requests"`
	Input    int     `json:"input"`
	Cached   int     `json:"cached"`
	Output   int     `json:"output"`
	Cost     float64 `json:"cost"`
}

func spendingOf(s store.Spending) spending {
	return spending{Requests: s.Requests, Input: s.Input, Cached: s.Cached, Output: s.Output, Cost: s.Cost}
}

type usageRow struct {
	Key        string     `json:"key"`
	Bot        chat.BotID `json:"bot,omitempty"`
	Name       string     `json:"name,omitempty"`
	Department string     `json:"department,omitempty"`
	spending
}

// A usageReport is one page of rows. Rows and Total are those of all its pages.
type usageReport struct {
	list[usageRow]
	periodDates
	Rows  int      `json:"rows"`
	Total spending `json:"total"`
}

func (a *API) usage(r *request) (any, error) {
	r.takesOnly("by", "days", "month", "from", "to", "bot", "q", "format", "limit", "cursor")
	by := store.UsageGroup(r.choice("by", "day", "person", "model", "agent", "department", "month", "bot"))
	period := r.period()
	bots := r.botFilter()
	search := strings.TrimSpace(r.query("q"))
	asCSV := r.choice("format", "json", "csv") == "csv"
	limit := r.count("limit", maxUsagePage, maxUsagePage)
	offset := r.offsetCursor()
	isPaged := r.query("limit") != "" || offset > 0
	r.expect(!asCSV || !isPaged, "a CSV file has all the rows, so it takes no limit or cursor")
	if r.err != nil {
		return nil, r.err
	}
	totals, err := r.db.UsageTotals(by, bots, period)
	if err != nil {
		return nil, err
	}
	if by == store.ByPerson {
		r.completeNames(totals)
	}
	totals = slices.DeleteFunc(totals, func(t store.UsageTotal) bool { return !matchesSearch(t, search) })
	if asCSV {
		return usageCSV{by: by, period: datesOf(period), totals: totals}, r.err
	}
	return usagePage(totals, period, offset, limit), r.err
}

// offsetCursor returns the cursor of a list that has no ids, which is the number of rows to skip.
func (r *request) offsetCursor() int {
	text := r.query("cursor")
	if text == "" {
		return 0
	}
	offset, err := strconv.Atoi(text)
	r.expect(err == nil && offset > 0, badCursor)
	return offset
}

// completeNames names the people who are not in their bot's directory, such as operators.
func (r *request) completeNames(people []store.UsageTotal) {
	for i, person := range people {
		if person.Name == "" {
			people[i].Name = r.personName(person.Bot, chat.UserID(person.Key))
		}
	}
}

// matchesSearch reports whether a row's key, name or department contains a text, in any letter case.
func matchesSearch(t store.UsageTotal, text string) bool {
	return strings.Contains(strings.ToLower(t.Key+"\n"+t.Name+"\n"+t.Department), strings.ToLower(text))
}

func usagePage(totals []store.UsageTotal, period store.Period, offset, limit int) usageReport {
	var sum store.Spending
	for _, t := range totals {
		sum.Add(t.Spending)
	}
	rest := totals[min(offset, len(totals)):]
	page := listOf(rest[:min(limit, len(rest))], func(t store.UsageTotal) usageRow {
		return usageRow{Key: t.Key, Bot: t.Bot, Name: t.Name, Department: t.Department, spending: spendingOf(t.Spending)}
	})
	if len(rest) > limit {
		page.Next = strconv.Itoa(offset + limit)
	}
	return usageReport{list: page, periodDates: datesOf(period), Rows: len(totals), Total: spendingOf(sum)}
}
