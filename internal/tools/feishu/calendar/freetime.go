package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	defaultHours = "09:00-18:00"
	// maxFreeTimeDays is the longest period in which free time is looked for.
	maxFreeTimeDays = 31

	// Feishu's limits for one call.
	maxBusyLength = 14 * day
	maxBusyPeople = 10
)

type interval struct {
	Start time.Time `json:"start_time"`
	End   time.Time `json:"end_time"`
}

// clip returns the part of i that lies within limits. If there is none, its end is not after its start.
func (i interval) clip(limits interval) interval {
	if i.Start.Before(limits.Start) {
		i.Start = limits.Start
	}
	if i.End.After(limits.End) {
		i.End = limits.End
	}
	return i
}

func freeTime(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	from, to, err := asker.ParsePeriod(args.Start, args.End)
	if err != nil {
		return tools.Result{}, err
	}
	if to.After(from.AddDate(0, 0, maxFreeTimeDays)) {
		return tools.Result{}, fmt.Errorf("free time is looked for in at most %d days", maxFreeTimeDays)
	}
	now := time.Now().In(asker.Scope.Zone).Truncate(time.Minute)
	if !to.After(now) {
		return tools.Result{}, fmt.Errorf("that period is over: it is now %s", asker.FormatTime(feishu.Time{Time: now}))
	}
	period := interval{from, to}.clip(interval{now, to})
	hours := cmp.Or(args.Hours, defaultHours)
	if args.Hours == "" && to.Sub(from) < day-time.Hour && args.End != "" { // the period itself says which hours are meant
		hours = "00:00-24:00"
	}
	windows, err := dailyWindows(period, hours)
	if err != nil {
		return tools.Result{}, err
	}
	everyone, err := people.Resolve(ctx, asker, append([]string{"me"}, args.People...)...)
	if err != nil {
		return tools.Result{}, err
	}
	busy, unanswered, err := busyTimes(ctx, asker, everyone, period)
	if err != nil {
		return tools.Result{}, err
	}

	minutes := cmp.Or(args.Minutes, defaultMinutes)
	lines := []string{fmt.Sprintf("Free for at least %d minutes within %s, for %s, %s:",
		minutes, hours, people.Names(everyone), asker.FormatPeriod(period.Start, period.End))}
	for _, window := range windows {
		var slots []string
		for _, gap := range gaps(window, busy, time.Duration(minutes)*time.Minute) {
			slots = append(slots, gap.Start.In(asker.Scope.Zone).Format("15:04")+gap.End.In(asker.Scope.Zone).Format("–15:04"))
		}
		lines = append(lines, "- "+asker.FormatTime(asker.Day(window.Start))+": "+cmp.Or(strings.Join(slots, ", "), "none"))
	}
	if len(windows) == 0 {
		lines = append(lines, "None: no part of the period that is still to come lies within those hours.")
	}
	if len(unanswered) > 0 {
		lines = append(lines, "Feishu gave no busy times for "+people.Names(unanswered)+", who may be free or may not share them.")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

// dailyWindows returns the part of each day of the period that lies within hours such as 09:00-18:00.
func dailyWindows(period interval, hours string) (windows []interval, err error) {
	var fromHour, fromMinute, toHour, toMinute int
	_, err = fmt.Sscanf(strings.NewReplacer(" ", "", "–", "-").Replace(hours), "%d:%d-%d:%d", &fromHour, &fromMinute, &toHour, &toMinute)
	opens := fromHour*60 + fromMinute
	closes := toHour*60 + toMinute
	if err != nil || opens < 0 || opens >= closes || closes > 24*60 {
		return nil, fmt.Errorf("hours must be like %s, within one day, not %.40q", defaultHours, hours)
	}
	year, month, date := period.Start.Date()
	at := func(minute int) time.Time {
		return time.Date(year, month, date, 0, minute, 0, 0, period.Start.Location())
	}
	for ; at(opens).Before(period.End); date++ {
		if window := (interval{at(opens), at(closes)}).clip(period); window.End.After(window.Start) {
			windows = append(windows, window)
		}
	}
	return windows, nil
}

// gaps returns the parts of a window that last at least length and that no busy time covers. The busy times are sorted by their starts.
func gaps(window interval, busy []interval, length time.Duration) (free []interval) {
	start := window.Start
	for _, taken := range busy {
		if gap := (interval{start, taken.Start}).clip(window); gap.End.Sub(gap.Start) >= length {
			free = append(free, gap)
		}
		if taken.End.After(start) {
			start = taken.End
		}
	}
	if window.End.Sub(start) >= length {
		free = append(free, interval{start, window.End})
	}
	return free
}

// busyTimes returns everyone's busy times, sorted by their starts, and the people whom Feishu's answers left out.
func busyTimes(
	ctx context.Context, asker *feishu.Asker, everyone []people.Person, period interval,
) (busy []interval, unanswered []people.Person, err error) {
	answered := map[string]bool{}
	for start := period.Start; start.Before(period.End); start = start.Add(maxBusyLength) {
		for batch := range slices.Chunk(everyone, maxBusyPeople) {
			lists, err := readBusyLists(ctx, asker, batch, interval{start, start.Add(maxBusyLength)}.clip(period))
			if err != nil {
				return nil, nil, err
			}
			for _, list := range lists {
				answered[list.User] = true
				for _, item := range list.Items {
					if item.Answer != "decline" {
						busy = append(busy, item.interval)
					}
				}
			}
		}
	}
	slices.SortFunc(busy, func(a, b interval) int { return a.Start.Compare(b.Start) })
	return busy, slices.DeleteFunc(slices.Clone(everyone), func(p people.Person) bool { return answered[p.ID] }), nil
}

type busyList struct {
	User  string `json:"user_id"`
	Items []struct {
		interval
		Answer string `json:"rsvp_status"`
	} `json:"freebusy_items"`
}

func readBusyLists(ctx context.Context, asker *feishu.Asker, batch []people.Person, period interval) ([]busyList, error) {
	body := struct {
		From        string   `json:"time_min"`
		To          string   `json:"time_max"`
		Users       []string `json:"user_ids"`
		NeedAnswers bool     `json:"need_rsvp_status"`
	}{From: period.Start.Format(time.RFC3339), To: period.End.Format(time.RFC3339), NeedAnswers: true}
	for _, person := range batch {
		body.Users = append(body.Users, person.ID)
	}
	var data struct {
		Lists []busyList `json:"freebusy_lists"`
	}
	err := asker.Read(ctx, feishu.Request{Scopes: []string{scopeFreeBusy}, Path: "/calendar/v4/freebusy/batch", Body: body}, &data)
	return data.Lists, err
}
