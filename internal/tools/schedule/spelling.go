package schedule

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	cronFields = 5
	// lastSunday is Sunday's number at the end of the week. Most crons take it, but our parser knows only 0.
	lastSunday = 7
)

var (
	longDayName = regexp.MustCompile(`(?i)\b(sun|mon|tue|wed|thu|fri|sat)[a-z]+`)
	// toSunday matches a weekday term that ends with Sunday: 7, 5-7, fri-sun or 1-7/2.
	toSunday = regexp.MustCompile(`(?i)^(?:7|([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-7]))?)$`)
)

// standardCron rewrites a cron line's weekdays as the parser takes them, and puts single spaces between its fields.
func standardCron(line string) string {
	fields := strings.Fields(line)
	if len(fields) == cronFields {
		terms := strings.Split(longDayName.ReplaceAllString(fields[cronFields-1], "$1"), ",")
		for i, term := range terms {
			terms[i] = withSundayAsZero(term)
		}
		fields[cronFields-1] = strings.Join(terms, ",")
	}
	return strings.Join(fields, " ")
}

// withSundayAsZero turns a term that ends with Sunday into a list of days.
func withSundayAsZero(term string) string {
	match := toSunday.FindStringSubmatch(term)
	if match == nil || strings.EqualFold(term, "0-sun") {
		return term
	}
	if match[1] == "" {
		return "0"
	}
	first, err := strconv.Atoi(match[1])
	if err != nil {
		first = strings.Index("sunmontuewedthufrisat", strings.ToLower(match[1])) / len("sun")
	}
	step, _ := strconv.Atoi(match[2]) // zero if there is none
	var days []string
	for day := first; day <= lastSunday; day += max(step, 1) {
		days = append(days, strconv.Itoa(day%lastSunday))
	}
	return strings.Join(days, ",")
}

// units shortens the units of a duration that is written in words, and removes its spaces. Longer words come first.
var units = strings.NewReplacer(
	"days", "d", "day", "d", "天", "d", "hours", "h", "hour", "h", "hrs", "h", "hr", "h", "小时", "h",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m", "分钟", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s", "秒", "s",
	"weeks", "w", "week", "w", "周", "w", " ", "",
)

var (
	spacedDigits = regexp.MustCompile(`\d \d`)
	wholeWeeks   = regexp.MustCompile(`^(\d{1,3})w$`)
)

// standardDuration rewrites a duration such as "2 hours" or "1 week" as 2h or 7d.
func standardDuration(text string) string {
	const daysInWeek = 7
	if spacedDigits.MatchString(text) {
		return text
	}
	text = units.Replace(text)
	if match := wholeWeeks.FindStringSubmatch(text); match != nil {
		weeks, _ := strconv.Atoi(match[1]) // the pattern has matched digits
		return strconv.Itoa(weeks*daysInWeek) + "d"
	}
	return text
}
