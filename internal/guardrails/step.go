package guardrails

import "unicode/utf8"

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
}

func newStep(call Call, result Result, verdict *Verdict) step {
	id, text := callID(call), mask(result.Text)
	return step{
		Call: call, Result: result, verdict: verdict,
		id:          id,
		answer:      digestOf(text.content),
		outcome:     digestOf(string(id[:]), text.withoutNames),
		distinctive: utf8.RuneCountInString(text.content) >= distinctiveLength,
	}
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
