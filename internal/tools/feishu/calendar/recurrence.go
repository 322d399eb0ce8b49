package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/tools/feishu"
)

// recurrence is how a series repeats. The zero value is an event that does not.
type recurrence struct {
	rule  string // an RRULE of RFC 5545
	words string // the same, in the asker's language
}

const untilLayout = "20060102T150405Z"

// weekdayCodes are the days of a rule, in the order of [time.Weekday].
var weekdayCodes = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}

// onWeekday returns a rule with another day of the week. It reports false unless the rule is weekly and has a single day.
func onWeekday(rule string, day time.Weekday) (_ string, ok bool) {
	parts := strings.Split(rule, ";")
	for i, part := range parts {
		if strings.HasPrefix(part, "BYDAY=") {
			parts[i] = "BYDAY=" + weekdayCodes[day]
		}
	}
	return strings.Join(parts, ";"), slices.Contains(parts, "FREQ=WEEKLY") && !strings.Contains(rule, ",")
}

// parseRecurrence accepts only those parts of a rule that it can put in words for the asker to confirm.
func parseRecurrence(asker *feishu.Asker, rule string) (recurrence, error) {
	rule = strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(rule)), "RRULE:")
	if rule == "" {
		return recurrence{}, nil
	}
	parts := map[string]string{}
	for part := range strings.SplitSeq(strings.TrimSuffix(rule, ";"), ";") {
		name, value, _ := strings.Cut(part, "=")
		parts[name] = value
	}
	if parts["COUNT"] != "" && parts["UNTIL"] != "" {
		return recurrence{}, errors.New("repeat may have COUNT or UNTIL, but not both")
	}
	parts["INTERVAL"] = cmp.Or(parts["INTERVAL"], "1")
	if day, err := time.Parse("20060102", parts["UNTIL"]); err == nil { // Feishu takes a moment, which is the end of the asker's day
		parts["UNTIL"] = asker.Day(day.AddDate(0, 0, 1)).Add(-time.Second).UTC().Format(untilLayout)
	}

	known := []string{"FREQ", "INTERVAL", "BYDAY", "BYMONTHDAY", "COUNT", "UNTIL"}
	for name := range parts {
		if !slices.Contains(known, name) {
			return recurrence{}, fmt.Errorf("repeat may have only %s, not %.40q", strings.Join(known, ", "), name)
		}
	}
	var written, words []string
	for _, name := range known {
		value, given := parts[name]
		if !given && name != "FREQ" {
			continue
		}
		phrase, ok := describePart(asker, name, parts)
		if !ok {
			return recurrence{}, fmt.Errorf("repeat has a bad %s: %.40q", name, value)
		}
		written = append(written, name+"="+value)
		if phrase != "" {
			words = append(words, phrase)
		}
	}
	return recurrence{rule: strings.Join(written, ";"), words: strings.Join(words, asker.Pick(", ", "，"))}, nil
}

// describePart puts one part of a rule in words, and reports whether its value is valid.
func describePart(asker *feishu.Asker, name string, parts map[string]string) (phrase string, ok bool) {
	value := parts[name]
	number, _ := strconv.Atoi(value) // zero unless the value is a number
	switch name {
	case "FREQ":
		unit := map[string]string{
			"DAILY": asker.Pick("day", "天"), "WEEKLY": asker.Pick("week", "周"), "MONTHLY": asker.Pick("month", "月"), "YEARLY": asker.Pick("year", "年"),
		}[value]
		if parts["INTERVAL"] == "1" {
			return asker.Pick("every ", "每") + unit, unit != ""
		}
		return fmt.Sprintf(asker.Pick("every %s %ss", "每 %s %s"), parts["INTERVAL"], unit), unit != ""
	case "INTERVAL":
		return "", number > 0
	case "BYDAY":
		return describeWeekdays(asker, value)
	case "BYMONTHDAY":
		if number == -1 {
			return asker.Pick("on the last day", "最后一天"), true
		}
		return fmt.Sprintf(asker.Pick("on day %d", "%d 日"), number), number >= 1 && number <= 31
	case "COUNT":
		return fmt.Sprintf(asker.Pick("%d times", "共 %d 次"), number), number > 0
	}
	until, err := time.Parse(untilLayout, value)
	return asker.Pick("until ", "直到 ") + until.In(asker.Scope.Zone).Format(time.DateOnly), err == nil
}

// describeWeekdays puts a list such as MO,TH or -1FR in words.
func describeWeekdays(asker *feishu.Asker, list string) (phrase string, ok bool) {
	ordinals := map[string]string{
		"": "", "1": asker.Pick("the first ", "第一个"), "2": asker.Pick("the second ", "第二个"), "3": asker.Pick("the third ", "第三个"),
		"4": asker.Pick("the fourth ", "第四个"), "-1": asker.Pick("the last ", "最后一个"),
	}
	var days []string
	for term := range strings.SplitSeq(list, ",") {
		split := max(len(term)-len("MO"), 0)
		ordinal, known := ordinals[term[:split]]
		weekday := slices.Index(weekdayCodes, term[split:])
		if !known || weekday < 0 {
			return "", false
		}
		days = append(days, ordinal+asker.FormatWeekday(time.Weekday(weekday)))
	}
	return asker.Pick("on ", "") + strings.Join(days, asker.Pick(", ", "、")), true
}
