package commands

import (
	"regexp"
	"strings"
)

// hereCommand asks for the answer in the group, even if it uses the asker's own access.
const hereCommand = "here"

var (
	// clause keeps a question mark, so that "answer here?" does not count.
	clause = regexp.MustCompile(`[^,.;!?，。；！？]+[?？]?`)
	// hereClause must match a whole clause, so that "do not answer here" does not count.
	// It leaves out "reply here", with which many a pasted notice ends.
	hereClause = regexp.MustCompile(`(?i)^(` +
		`(and |please |just )*(answer( me)?|post (it|the answer)) (here|in (the|this) (group|chat|channel))( please)?|` +
		`(请|就|直接)*(在(本群|群里|这里)(直接)?(回答|回复)我?|发[到在]?(本群|群里))(就行|就好|即可|吧)?` +
		`)$`)
)

func runHere(in *Invocation) error {
	in.Item.AnswersInChat = true
	return in.forward(in.Item.Mode)
}

// AsksForAnswerHere reports whether a message says in words what /here says, in its first or last clause.
// A message of several lines never does, since it may hold someone else's text.
// Pass only what a person has typed: a model writes what it has read into the prompts of jobs and the goals of tasks.
func AsksForAnswerHere(text string) bool {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "\n") {
		return false
	}
	clauses := clause.FindAllString(text, -1)
	if len(clauses) == 0 {
		return false
	}
	first, last := clauses[0], clauses[len(clauses)-1]
	return hereClause.MatchString(strings.TrimSpace(first)) || hereClause.MatchString(strings.TrimSpace(last))
}
