package guardrails

import "fmt"

// rerunPoints is what a rerun adds to the score. Real work often repeats a call once, and seldom twice.
const rerunPoints = 3

// novelty finds loops whose calls come in no fixed order, by counting the rounds that add nothing new.
type novelty struct {
	streak   int // rounds in a row that only repeated earlier calls and results
	score    int // raised by repeats, halved by new results
	attempts int // attempts since the last new result
}

// add scores a round. A new result halves the score rather than clearing it, so that an occasional
// variation does not hide a loop. Work that re-runs n checks after each edit stays under 2n points.
func (n *novelty) add(k progress, sameAsLast bool) {
	switch k {
	case rerun, recheck:
		n.streak++
		if k == rerun && !sameAsLast { // an immediate retry is how a model waits
			n.score += rerunPoints
		} else {
			n.score++
		}
	case reworded:
		n.streak = 0
		n.score++
	case attempt:
		*n = novelty{score: n.score / 2, attempts: n.attempts + 1}
	case fresh:
		*n = novelty{score: n.score / 2}
	}
}

func (g *Guard) judgeNovelty(last step, round observation) {
	n := &g.novelty
	n.add(round.progress, g.repeats.laps(1) > 1)
	switch {
	case round.progress == fresh:
	case round.progress == attempt:
		g.judge(last, NoEffect, n.attempts, fmt.Sprintf("%d different attempts have only given results that you had seen before.", n.attempts))
	case g.repeats.explains(n.streak):
		// SameResult or Cycle gives the model its warning first, and stops it soon enough.
	default:
		g.judge(last, NothingNew, n.streak, fmt.Sprintf("Your last %d steps repeated earlier calls and got the same results.", n.streak))
		g.judge(last, LittleNew, n.score, "Most of your recent calls gave results that you had already seen in this turn.")
	}
}
