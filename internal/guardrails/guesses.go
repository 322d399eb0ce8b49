package guardrails

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These limits say how many bytes are searched for the names and ids that they give.
const (
	contextPerText    = 64 << 10
	contextBeforeTurn = 128 << 10
)

// numericID matches an argument such as "task_id":"T-0012". Its groups are the key, the prefix and the number.
var numericID = regexp.MustCompile(`"((?:\w*_)?id|\w*I[dD])":"?([\w#-]*?)(\d{1,18})["},]`)

// guesses tells arguments that the conversation gave from those that the model made up.
type guesses struct {
	given       termSet
	unread      []string            // the texts of AddContext whose terms are not in given yet
	contextSize int                 // bytes that AddContext has taken
	lastCall    boundedMap[[]term]  // the terms of each tool's latest call
	lastID      boundedMap[idRange] // by tool and argument
}

// An idRange is a run of calls whose ids step by one.
type idRange struct {
	begun      bool
	last       int64
	startGiven bool // the conversation gave the first id, as in "close tickets 100 to 130"
}

// AddContext gives the guard a text that the model read before the turn's first call: the request, or an earlier
// part of the conversation. A call that takes its arguments from there is no guess. AddContext
// reports whether the guard has room for more, so give it the latest text first.
func (g *Guard) AddContext(text string) bool {
	guesses := &g.history.guesses
	if room := min(contextPerText, contextBeforeTurn-guesses.contextSize); len(text) > room {
		text = strings.Clone(text[:room]) // so that the rest can be freed
	}
	guesses.unread = append(guesses.unread, text)
	guesses.contextSize += len(text)
	return guesses.contextSize < contextBeforeTurn
}

// isGiven reports whether the conversation gave a term. It reads only as much of the context as it must, and most turns never ask.
func (g *guesses) isGiven(t term) bool {
	for !g.given.has(t) && len(g.unread) > 0 {
		for found := range terms(g.unread[0]) {
			g.given.add(found)
		}
		g.unread = g.unread[1:]
	}
	return g.given.has(t)
}

// takesNextItem reports whether a call differs from its tool's last call only in that it puts
// something given in the place of something else, as when the model works through a list.
func (g *guesses) takesNextItem(s step) bool {
	last := g.lastCall.get(digestOf(s.Tool))
	dropped := slices.ContainsFunc(last, func(t term) bool { return !slices.Contains(s.terms, t) })
	if !dropped {
		return false
	}
	added := false
	for _, t := range s.terms {
		if slices.Contains(last, t) {
			continue
		}
		if !g.isGiven(t) {
			return false
		}
		added = true
	}
	return added
}

// addCall records a call. It reports whether the call counts on, by one, through ids that nobody gave.
func (g *guesses) addCall(s step) (counting bool) {
	g.lastCall.put(digestOf(s.Tool), s.terms)
	for _, match := range numericID.FindAllStringSubmatch(s.arguments, -1) {
		key := digestOf(s.Tool, match[1], match[2])
		id, _ := strconv.ParseInt(match[3], 10, 64) // the pattern admits only numbers that fit
		given := true
		for t := range terms(match[2] + match[3]) {
			given = given && g.isGiven(t)
		}
		run := g.lastID.get(key)
		if run.begun && (id == run.last+1 || id == run.last-1) {
			counting = counting || (!given && !run.startGiven)
		} else {
			run = idRange{begun: true, startGiven: given}
		}
		run.last = id
		g.lastID.put(key, run)
	}
	return counting
}

// addResult records the terms that a result gives, other than those that it quotes from its call.
func (g *guesses) addResult(s step) {
	for t := range terms(head(s.Text, contextPerText)) {
		if _, quoted := slices.BinarySearch(s.terms, t); !quoted {
			g.given.add(t)
		}
	}
}
