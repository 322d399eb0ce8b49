package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
)

// maxAnnotations is how many of an alert's annotations a message shows.
const maxAnnotations = 6

var (
	firingHeading   = i18n.Phrase{English: "**Firing** (%d)", Chinese: "**告警中**（%d）"}
	resolvedHeading = i18n.Phrase{English: "**Resolved** (%d)", Chinese: "**已恢复**（%d）"}
	firingSince     = i18n.Phrase{English: "since %s", Chinese: "开始于 %s"}
	resolvedAt      = i18n.Phrase{English: "ended %s", Chinese: "恢复于 %s"}
	alertSource     = i18n.Phrase{English: "source", Chinese: "来源"}
)

// A notification is the body of Alertmanager's webhook, version 4. It holds the present state of one group of alerts.
type notification struct {
	Receiver          string            `json:"receiver"`
	GroupKey          string            `json:"groupKey"`
	CommonLabels      map[string]string `json:"commonLabels"`
	CommonAnnotations map[string]string `json:"commonAnnotations"`
	Alerts            []alert           `json:"alerts"`
	// Truncated counts the alerts that the receiver's max_alerts has left out.
	Truncated int `json:"truncatedAlerts"`
}

type alert struct {
	Status       string            `json:"status"`
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL"`
}

func parseAlertmanager(s source) (event, error) {
	var n notification
	if err := json.Unmarshal(s.payload, &n); err != nil {
		return event{}, fmt.Errorf("%w as Alertmanager's: %w", ErrBadPayload, err)
	}
	if len(n.Alerts) == 0 {
		return event{}, fmt.Errorf("%w as Alertmanager's: it has no alerts", ErrBadPayload)
	}
	// The content leaves out the sender's own address, which differs between the members of a cluster.
	content, err := json.Marshal(n)
	return event{text: n.describe(s), subject: n.Receiver + "\n" + n.GroupKey, content: content}, err
}

func (n notification) describe(s source) string {
	var firing, resolved []alert
	for _, a := range n.Alerts {
		if a.Status == "resolved" {
			resolved = append(resolved, a)
		} else {
			firing = append(firing, a)
		}
	}
	text := i18n.Paragraphs(n.describeAlerts(firingHeading, firing, s.language), n.describeAlerts(resolvedHeading, resolved, s.language))
	if n.Truncated > 0 {
		text = i18n.Paragraphs(text, andMore.In(s.language, n.Truncated))
	}
	return text
}

// describeAlerts shows alerts of one status: first what the group has in common, and then what is particular to each.
func (n notification) describeAlerts(heading i18n.Phrase, alerts []alert, language chat.Language) string {
	if len(alerts) == 0 {
		return ""
	}
	var items []string
	for _, a := range alerts[:min(len(alerts), maxListed)] {
		items = append(items, joinParts(
			describeLabels(without(a.Labels, n.CommonLabels)),
			joinParts(describeAnnotations(without(a.Annotations, n.CommonAnnotations))...),
			a.describeTime(language),
			a.describeSource(language)))
	}
	return i18n.Paragraphs(
		joinParts(heading.In(language, len(alerts)), describeLabels(n.CommonLabels)),
		i18n.Paragraphs(describeAnnotations(n.CommonAnnotations)...),
		list(items, len(alerts), language))
}

func (a alert) describeTime(language chat.Language) string {
	switch {
	case a.Status == "resolved" && !a.EndsAt.IsZero():
		return resolvedAt.In(language, i18n.FormatTime(a.EndsAt))
	case !a.StartsAt.IsZero():
		return firingSince.In(language, i18n.FormatTime(a.StartsAt))
	}
	return ""
}

func (a alert) describeSource(language chat.Language) string {
	if !isWebAddress(a.GeneratorURL) {
		return ""
	}
	return link(alertSource.In(language), a.GeneratorURL)
}

// describeLabels shows the alert's name, and then the other labels with those that say most about it first.
func describeLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range sortedNames(labels, "severity", "instance") {
		if name != "alertname" {
			pairs = append(pairs, name+"="+labels[name])
		}
	}
	return joinParts(bold(labels["alertname"]), plain(strings.Join(pairs, ", ")))
}

func describeAnnotations(annotations map[string]string) (described []string) {
	names := sortedNames(annotations, "summary", "description")
	for _, name := range names[:min(len(names), maxAnnotations)] {
		if name == "summary" || name == "description" {
			described = append(described, plain(annotations[name]))
		} else {
			described = append(described, plain(name)+": "+plainOrLink(annotations[name]))
		}
	}
	return described
}

// sortedNames returns the keys of values: those in first in that order, and then the others alphabetically.
func sortedNames(values map[string]string, first ...string) []string {
	rank := func(name string) int {
		if i := slices.Index(first, name); i >= 0 {
			return i
		}
		return len(first)
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
}

// without returns values less the keys of common.
func without(values, common map[string]string) map[string]string {
	rest := maps.Clone(values)
	for name := range common {
		delete(rest, name)
	}
	return rest
}
