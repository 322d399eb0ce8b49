package calendar

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

const (
	day = 24 * time.Hour
	// maxAgendaDays is the longest period of an agenda.
	maxAgendaDays = 93
	// maxViewLength is the longest period that Feishu expands in one call.
	maxViewLength = 39 * day
)

func agenda(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	from, to, err := asker.ParsePeriod(args.Start, args.End)
	if err != nil {
		return tools.Result{}, err
	}
	if to.After(from.AddDate(0, 0, maxAgendaDays)) {
		return tools.Result{}, fmt.Errorf("an agenda covers at most %d days", maxAgendaDays)
	}
	c, err := primaryCalendar(ctx, asker)
	if err != nil {
		return tools.Result{}, err
	}
	// Feishu keeps all-day events in UTC, so those of the asker's days can lie up to a day outside the period.
	events, err := c.instances(ctx, from.Add(-day), to.Add(day))
	if err != nil {
		return tools.Result{}, err
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.Start.read(asker).Compare(b.Start.read(asker).Time) })
	var lines []string
	listed := map[string]bool{}
	for _, e := range events {
		when := e.span(asker)
		inPeriod := when.start.Before(to) && (when.end.After(from) || when.start.Equal(from))
		if inPeriod && !e.cancelled() && !listed[e.ID] {
			listed[e.ID] = true
			lines = append(lines, agendaLine(asker, e))
		}
	}
	heading := fmt.Sprintf("%d event(s), %s", len(lines), asker.FormatPeriod(from, to))
	if shown := feishu.CountFitting(lines); shown < len(lines) {
		heading += fmt.Sprintf(". Only the first %d are shown; give a later start for the rest", shown)
		lines = lines[:shown]
	}
	return feishu.Text("%s.\n%s", heading, strings.Join(lines, "\n")), nil
}

// instances returns the events of a period, with series expanded. It halves a period that is
// too long or too full for one call, so an event may be returned twice.
func (c calendar) instances(ctx context.Context, from, to time.Time) ([]event, error) {
	length := to.Sub(from)
	if length <= maxViewLength {
		var data struct {
			Items []event `json:"items"`
		}
		query := url.Values{"start_time": {strconv.FormatInt(from.Unix(), 10)}, "end_time": {strconv.FormatInt(to.Unix(), 10)}}
		err := c.asker.Read(ctx, feishu.Request{Scopes: []string{scopeRead}, Path: c.eventsPath() + "/instance_view", Query: query}, &data)
		if !api.HasCode(err, codeTooManyInstances) || length < day {
			return data.Items, err
		}
	}
	middle := from.Add(length / 2)
	first, err := c.instances(ctx, from, middle)
	if err != nil {
		return nil, err
	}
	second, err := c.instances(ctx, middle, to)
	return append(first, second...), err
}

func agendaLine(asker *feishu.Asker, e event) string {
	details := []string{e.span(asker).format(asker) + ": " + e.title()}
	if isOccurrence(e.ID) {
		details = append(details, "one occurrence of a series")
	}
	if e.Location.Name != "" {
		details = append(details, "at "+feishu.OneLine(e.Location.Name))
	}
	if e.Organizer.Name != "" && e.Organizer.ID != asker.Scope.User {
		details = append(details, "organised by "+feishu.OneLine(e.Organizer.Name))
	}
	if e.Answer == "decline" {
		details = append(details, "declined")
	}
	if e.Video.URL != "" {
		details = append(details, feishu.OneLine(e.Video.URL))
	}
	return "- " + strings.Join(details, "; ") + "; id " + e.ID
}
