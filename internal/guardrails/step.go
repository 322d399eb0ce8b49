package guardrails

import (
	"regexp"
	"slices"
	"unicode/utf8"
)

// argumentsRead is how many bytes of a call's arguments are searched for words and ids.
const argumentsRead = 2048

var jsonEscape = regexp.MustCompile(`\\(?:u[0-9a-f]{4}|.)`)

// distinctiveLength is how many characters a result needs to be recognised under another call.
// A shorter one, such as "ok" or "no matches", is the right answer to many different calls.
const distinctiveLength = 60

// step is a call with its result, and the digests by which the detectors compare it.
type step struct {
	Call
	Result
	verdict *Verdict

	id          digest // of the call
	answer      digest // of the masked result
	outcome     digest // of both
	distinctive bool

	arguments string // canonical, and at most argumentsRead bytes
	terms     []term // of those, sorted
	reply     reply
	wording   digest // of the error or empty result; zero if there is none

	writeRuns int // how often this write has run since the last change, this time included
	progress  progress
}

func newStep(call Call, result Result, verdict *Verdict) step {
	arguments := canonical(call.Arguments)
	id := digestOf(call.Tool, arguments)
	text := mask(result.Text)
	s := step{
		Call: call, Result: result, verdict: verdict,
		id:          id,
		answer:      digestOf(text.content),
		outcome:     digestOf(string(id[:]), text.withoutNames),
		distinctive: utf8.RuneCountInString(text.content) >= distinctiveLength,
		arguments:   head(arguments, argumentsRead),
	}
	callText := call.Tool + " " + jsonEscape.ReplaceAllString(s.arguments, " ")
	s.terms = slices.Compact(slices.Sorted(terms(callText)))

	message := withoutCode(text.withoutNames)
	s.reply = replyOf(call, result.Failed, message)
	if s.reply != content {
		s.wording = digestOf(wording(message, callText))
	} else if line := lastError(text.withoutNames); line != "" {
		s.wording = digestOf(line)
	}
	return s
}

// splitCopies groups the calls that ran of a batch into rounds. Different calls share a
// round, since the model chose them without seeing any result; each copy starts another.
func splitCopies(steps []step) [][]step {
	var rounds [][]step
	copies := map[digest]int{}
	for _, s := range steps {
		if !s.ran() {
			continue
		}
		n := copies[s.id]
		copies[s.id]++
		if n == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[n] = append(rounds[n], s)
	}
	return rounds
}
