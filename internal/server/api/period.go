package api

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/store"
)

const (
	defaultDays = 30
	maxDays     = 366
	monthLayout = "2006-01"
)

// takesOnly refuses a request with a parameter that is unknown or given twice. A report
// that ignored one would look like the answer to the question that was asked, and not be it.
func (r *request) takesOnly(known ...string) {
	given, err := url.ParseQuery(r.URL.RawQuery)
	r.expect(err == nil, "the query cannot be read: %v", err)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		r.expect(slices.Contains(known, key), "there is no parameter %q; this route takes %s", excerpt(key), strings.Join(known, ", "))
		r.expect(len(given[key]) == 1, "%s is given more than once", key)
	}
}

// refuseOtherPeriods refuses a request that gives a period in parameters which only other routes take.
// It is for the routes that ignore other unknown parameters, since programs may rely on that.
func (r *request) refuseOtherPeriods(known ...string) {
	for _, key := range []string{"from", "to", "month", "days", "since", "until"} {
		if r.query(key) != "" && !slices.Contains(known, key) {
			r.refuse(http.StatusBadRequest, "there is no parameter %q; for a period this route takes %s",
				key, cmp.Or(strings.Join(known, " and "), "none"))
		}
	}
}

// period returns the days that a report is to cover: a month, the days between from and to, or a number of days up to today.
func (r *request) period() store.Period {
	year, month, day := r.db.Now().Local().Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.UTC) // like the parsed dates, so that they compare
	hasDays := r.query("days") != ""
	hasDates := r.query("from") != "" || r.query("to") != ""
	const mixed = "give the period in one way only: days, month, or from and to"
	switch {
	case r.query("month") != "":
		r.expect(!hasDays && !hasDates, mixed)
		first, err := time.Parse(monthLayout, r.query("month"))
		r.expect(err == nil, "month must be written like 2026-01")
		return store.Period{First: first, Last: first.AddDate(0, 1, -1)}
	case hasDates:
		r.expect(!hasDays, mixed)
		p := store.Period{First: r.date("from", time.Unix(0, 0).UTC()), Last: r.date("to", today)}
		r.expect(!p.Last.Before(p.First), "from must not be later than to, which is %s", p.Last.Format(time.DateOnly))
		return p
	}
	return store.Period{First: today.AddDate(0, 0, 1-r.count("days", defaultDays, maxDays)), Last: today}
}

// date returns a query parameter that is a date.
func (r *request) date(key string, fallback time.Time) time.Time {
	text := r.query(key)
	if text == "" {
		return fallback
	}
	date, err := time.Parse(time.DateOnly, text)
	r.expect(err == nil, "%s must be a date, written like 2026-01-31", key)
	return date
}

// periodDates tells a client which days a report covers.
type periodDates struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func datesOf(p store.Period) periodDates {
	return periodDates{From: p.First.Format(time.DateOnly), To: p.Last.Format(time.DateOnly)}
}
