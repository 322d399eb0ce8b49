package guardrails

const (
	// Real work often repeats a call once, and seldom twice, so a rerun weighs several repeats.
	rerunWeight = 3
	// retryWeight is for a rerun of the very last round, which is also how a model waits.
	retryWeight = 1.5
	// rewordedErrorWeight discounts an error that differs in what it quotes, since that may teach a little.
	rewordedErrorWeight = 0.75
	// Each further call of a round adds half as much as the first, up to this many times the first.
	widestRound = 3
	// rounding keeps a sum such as 7 times 1/7 from falling short of 1.
	rounding = 1e-9
)

// A score measures how long a turn has gone without learning anything. The turn stops at 1.
// News halves the score rather than clearing it, so that an occasional variation does not hide a loop.
type score struct {
	repeats float64 // from results that the turn already had; an attempt at a change halves this part too
	misses  float64 // from dead ends and attempts
}

func (s score) total() float64 { return s.repeats + s.misses }

// A scale converts between the score and one detector's count, so that the
// detector's Stop setting is how many of its rounds in a row stop the turn.
type scale struct {
	detector Detector
	free     int // rounds that the count includes but that add nothing: the first of several errors is news
	what     string
}

func scaleOf(s step) scale {
	switch {
	case s.progress == attempt:
		return scale{NoEffect, 0, "Your different attempts keep giving results that you had seen before."}
	case !s.progress.isDeadEnd():
		return scale{LittleNew, 0, "Most of your recent calls gave results that you had already seen in this turn."}
	case s.progress == countedID:
		return scale{DeadEnd, 1, "You are counting through ids that neither the user nor any result gave you."}
	case s.progress == noisyReading:
		return scale{DeadEnd, 1, "You keep reading a number that only goes up and down."}
	case s.Failed:
		return scale{ToolFailure, 1, "Your recent calls keep failing with errors that you had already seen."}
	}
	return scale{DeadEnd, 1, "Your recent calls keep finding nothing, or meeting errors that you had already seen."}
}

// unit is what one ordinary round adds to the score.
func (s scale) unit(cfg Config) float64 {
	_, stop := cfg.thresholds(s.detector)
	return 1 / float64(stop-s.free)
}

// cost is what a call adds to the score if it is alone in its round.
func (g *Guard) cost(s step) float64 {
	unit := scaleOf(s).unit(g.cfg)
	switch s.progress {
	case listItem, newError, fresh:
		return 0
	case rerun:
		if g.repeats.laps(1) > 1 {
			return retryWeight * unit
		}
		return rerunWeight * unit
	case rewordedError:
		return rewordedErrorWeight * unit
	default:
		return unit
	}
}

// roundCost returns what a round adds to the score, and the call that stands for the round. That is its most
// novel call, unless the round is a batch of guesses: those cost their mean, raised for their number.
func (g *Guard) roundCost(steps []step, best step) (float64, step) {
	if !best.progress.isDeadEnd() && best.progress != newError && best.progress != listItem {
		return g.cost(best), best
	}
	var sum float64
	for _, s := range steps {
		sum += g.cost(s)
		if g.cost(best) == 0 {
			best = s
		}
	}
	calls := float64(len(steps))
	return sum / calls * min((calls+1)/2, widestRound), best
}

// judgeScore adds a round to the score. The verdict names the detector for that kind of round.
func (g *Guard) judgeScore(steps []step, best step) {
	cost, best := g.roundCost(steps, best)
	loneRerun := best.progress == rerun && g.repeats.streak == 1 // it is not yet part of a cycle
	if allowed := g.repeats.allowedRounds(g.cfg); allowed > 0 && !loneRerun {
		cost = min(cost, 1/float64(allowed)) // so that the settings of SameResult and Cycle hold
	}
	switch best.progress {
	case fresh:
		g.score = score{repeats: g.score.repeats / 2, misses: g.score.misses / 2}
	case attempt:
		g.score = score{repeats: g.score.repeats / 2, misses: g.score.misses + cost}
	case rerun, recheck, reworded:
		g.score.repeats += cost
	default:
		g.score.misses += cost
	}
	if cost == 0 {
		return
	}
	scale := scaleOf(best)
	count := int(g.score.total()/scale.unit(g.cfg)+rounding) + scale.free
	g.judge(steps[len(steps)-1], scale.detector, count, scale.what)
}
