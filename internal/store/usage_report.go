package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// UsageGroup says what a report sums usage by.
type UsageGroup string

// The groups.
const (
	ByDay        UsageGroup = "day"
	ByMonth      UsageGroup = "month"
	ByPerson     UsageGroup = "person"
	ByDepartment UsageGroup = "department"
	ByModel      UsageGroup = "model"
	ByAgent      UsageGroup = "agent"
	ByBot        UsageGroup = "bot"
)

// UsageTotal is the usage of one group, such as a day or a person.
type UsageTotal struct {
	// Key is empty for the people who have been erased, and for those who have no department.
	Key string
	// Bot, Name and Department are set only for a person. Department is the last one that they had in the period.
	Bot        chat.BotID
	Name       string
	Department string
	Spending
}

// Add adds other to s.
func (s *Spending) Add(other Spending) {
	s.Usage = s.Plus(other.Usage)
	s.Requests += other.Requests
	s.Cost += other.Cost
}

// UsageTotals sums a period's usage by a group. Days and months come in order, and other groups the most costly first.
func (q Queries) UsageTotals(by UsageGroup, bots chat.BotFilter, period Period) ([]UsageTotal, error) {
	rows, err := q.usageSums(by, bots, period)
	if err != nil {
		return nil, err
	}
	totals := mergeDepartments(by, rows)
	slices.SortFunc(totals, func(a, b UsageTotal) int {
		byKey := cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Bot, b.Bot))
		if by == ByDay || by == ByMonth {
			return byKey
		}
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Total(), a.Total()), byKey)
	})
	return totals, nil
}

// usageSums returns a sum for each key and each list of departments, in the order of their last days.
// Department holds the whole list. Usage that has recorded none gets the person's present departments.
func (q Queries) usageSums(by UsageGroup, bots chat.BotFilter, period Period) ([]UsageTotal, error) {
	const departments = `coalesce(nullif(u.departments, ''), p.departments, '')`
	const people = `LEFT JOIN people p USING (bot, person)`
	var columns, join string // the columns are the key, the bot, the name and the departments
	switch by {
	case ByDay, ByModel, ByBot:
		columns = string(by) + `, '', '', ''`
	case ByMonth:
		columns = `substr(day, 1, 7), '', '', ''`
	case ByAgent:
		columns = `coalesce(nullif(delegate, ''), agent), '', '', ''`
	case ByPerson:
		columns = `person, bot, coalesce(p.name, ''), ` + departments
		join = people
	case ByDepartment:
		columns = `'', '', '', ` + departments
		join = people
	default:
		return nil, fmt.Errorf("usage cannot be summed by %q", by)
	}
	scan := func(t *UsageTotal) []any {
		return append([]any{&t.Key, &t.Bot, &t.Name, &t.Department}, scanSpending(&t.Spending)...)
	}
	return queryAll(q, scan, `SELECT `+columns+`, `+spendingSums+` FROM usage u `+join+`
		WHERE day >= $2 AND day <= $3 AND `+matchesBots+` GROUP BY 1, 2, 3, 4 ORDER BY max(day)`,
		botList(bots), period.First.Format(time.DateOnly), period.Last.Format(time.DateOnly))
}

// mergeDepartments adds up the sums that belong to one group. Of a person's several
// departments only the first counts, so that the departments' totals add up to the whole.
func mergeDepartments(by UsageGroup, sums []UsageTotal) (totals []UsageTotal) {
	type group struct {
		key string
		bot chat.BotID
	}
	places := map[group]int{}
	for _, sum := range sums {
		sum.Department, _, _ = strings.Cut(sum.Department, "\n")
		if by == ByDepartment {
			sum.Key = sum.Department
			sum.Department = ""
		}
		place, seen := places[group{sum.Key, sum.Bot}]
		if !seen {
			places[group{sum.Key, sum.Bot}] = len(totals)
			totals = append(totals, sum)
			continue
		}
		totals[place].Add(sum.Spending)
		totals[place].Department = sum.Department
	}
	return totals
}
