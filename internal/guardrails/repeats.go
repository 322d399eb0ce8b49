package guardrails

import "fmt"

// longestCycle is in rounds. A longer one is left to NothingNew.
const longestCycle = 8

// repeats finds exact repetition. One round over and over is a cycle of length 1.
type repeats struct {
	recent  [longestCycle]digest // newest first
	matched [longestCycle]int    // how many rounds in a row were the same as the one i+1 before
	streak  int                  // rounds in a row that held only repeats, in any order
}

func (r *repeats) add(round observation) {
	for i, earlier := range r.recent {
		if earlier == round.fingerprint && round.best.progress != fresh {
			r.matched[i]++
		} else {
			r.matched[i] = 0
		}
	}
	if round.best.progress <= recheck {
		r.streak++
	} else {
		r.streak = 0
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0] = round.fingerprint
}

// laps counts the whole laps of the given length that end at the latest round.
func (r *repeats) laps(length int) int { return r.matched[length-1]/length + 1 }

// allowedRounds returns how long SameResult or Cycle lets the streak of repeats grow, if the
// streak is nothing but one round, or two in turn. Otherwise it returns 0.
func (r *repeats) allowedRounds(cfg Config) int {
	switch {
	case r.streak == 0:
		return 0
	case r.matched[0] >= r.streak:
		return cfg.SameResultStop - 1
	case r.matched[1] >= r.streak:
		return 2 * (cfg.CycleStop - 1)
	}
	return 0
}

func (g *Guard) judgeRepeats(last step, round observation) {
	g.repeats.add(round)
	inRow := g.repeats.laps(1)
	g.judge(last, SameResult, inRow, fmt.Sprintf("The same %s call has given the same result %d times in a row.", last.Tool, inRow))
	for length := max(2, inRow+1); length <= longestCycle; length++ {
		if laps := g.repeats.laps(length); laps > 1 {
			g.judge(last, Cycle, laps, fmt.Sprintf("You have gone through the same %d steps %d times, with the same results.", length, laps))
		}
	}
	if streak := g.repeats.streak; g.repeats.allowedRounds(g.cfg) == 0 {
		g.judge(last, NothingNew, streak, fmt.Sprintf("Your last %d steps only repeated earlier calls.", streak))
	}
}
