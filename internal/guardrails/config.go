package guardrails

import (
	"fmt"
	"time"
)

// Config holds the thresholds. A detector warns from its Warn count on and stops
// the turn at its Stop count. Counts are of rounds unless a field says otherwise.
type Config struct {
	// HardStop says which turns may be stopped. The others only get warnings.
	HardStop string `mapstructure:"hard_stop" default:"always" oneof:"always unattended never"`

	SameFailureWarn int `mapstructure:"same_failure_warn" default:"2" min:"1"`
	SameFailureStop int `mapstructure:"same_failure_stop" default:"5" min:"2"`
	ToolFailureWarn int `mapstructure:"tool_failure_warn" default:"3" min:"1"`
	ToolFailureStop int `mapstructure:"tool_failure_stop" default:"8" min:"2"`
	SameResultWarn  int `mapstructure:"same_result_warn" default:"3" min:"2"`
	SameResultStop  int `mapstructure:"same_result_stop" default:"5" min:"2"`
	// CycleWarn and CycleStop count laps.
	CycleWarn      int `mapstructure:"cycle_warn" default:"3" min:"2"`
	CycleStop      int `mapstructure:"cycle_stop" default:"4" min:"2"`
	NothingNewWarn int `mapstructure:"nothing_new_warn" default:"4" min:"1"`
	NothingNewStop int `mapstructure:"nothing_new_stop" default:"6" min:"2"`
	// LittleNew, NoEffect, DeadEnd and ToolFailure share one score. Each Stop says how many such rounds in a row fill it.
	LittleNewWarn int `mapstructure:"little_new_warn" default:"5" min:"1"`
	LittleNewStop int `mapstructure:"little_new_stop" default:"8" min:"2"`
	NoEffectWarn  int `mapstructure:"no_effect_warn" default:"8" min:"1"`
	NoEffectStop  int `mapstructure:"no_effect_stop" default:"24" min:"2"`
	DeadEndWarn   int `mapstructure:"dead_end_warn" default:"5" min:"1"`
	DeadEndStop   int `mapstructure:"dead_end_stop" default:"10" min:"2"`
	ThrottledWarn int `mapstructure:"throttled_warn" default:"3" min:"1"`
	ThrottledStop int `mapstructure:"throttled_stop" default:"20" min:"2"`
	DeniedStop    int `mapstructure:"denied_stop" default:"3" min:"1"`
	BlockedStop   int `mapstructure:"blocked_stop" default:"3" min:"1"`

	// Repeatable names the tools, as the model sees them, that may be given one write any number of times.
	Repeatable []string `mapstructure:"repeatable"`
	// SendLimit is how many calls of one tool may send to one target in a turn.
	SendLimit int `mapstructure:"send_limit" default:"10" min:"1"`
	// PollBudget and PollLimit bound how long, and how often, a poller may get
	// one result before it is judged like any other tool.
	PollBudget time.Duration `mapstructure:"poll_budget" default:"10m" min:"1s"`
	PollLimit  int           `mapstructure:"poll_limit" default:"60" min:"1"`
	// LargeResult is the size in bytes from which a repeated result points to its first copy.
	LargeResult int `mapstructure:"large_result" default:"1024" min:"128"`
}

// Defaults returns the settings that the field tags declare.
func Defaults() Config {
	return Config{
		HardStop:        "always",
		SameFailureWarn: 2, SameFailureStop: 5,
		ToolFailureWarn: 3, ToolFailureStop: 8,
		SameResultWarn: 3, SameResultStop: 5,
		CycleWarn: 3, CycleStop: 4,
		NothingNewWarn: 4, NothingNewStop: 6,
		LittleNewWarn: 5, LittleNewStop: 8,
		NoEffectWarn: 8, NoEffectStop: 24,
		DeadEndWarn: 5, DeadEndStop: 10,
		ThrottledWarn: 3, ThrottledStop: 20,
		DeniedStop:  3,
		BlockedStop: 3,
		SendLimit:   10,
		PollBudget:  10 * time.Minute,
		PollLimit:   60,
		LargeResult: 1024,
	}
}

// Validate reports each warning that would come only after its stop.
func (c Config) Validate(fault func(key, cause, mend string)) {
	for _, detector := range Detectors() {
		if warn, stop := c.thresholds(detector); warn > stop {
			fault(string(detector)+"_warn",
				fmt.Sprintf("%d is above %s_stop (%d), so the warning would never be given", warn, detector, stop),
				fmt.Sprintf("set it to %d or less, or raise %s_stop", stop, detector))
		}
	}
}

func (c Config) thresholds(detector Detector) (warn, stop int) {
	switch detector {
	case SameFailure:
		return c.SameFailureWarn, c.SameFailureStop
	case ToolFailure:
		return c.ToolFailureWarn, c.ToolFailureStop
	case SameResult:
		return c.SameResultWarn, c.SameResultStop
	case Cycle:
		return c.CycleWarn, c.CycleStop
	case NothingNew:
		return c.NothingNewWarn, c.NothingNewStop
	case LittleNew:
		return c.LittleNewWarn, c.LittleNewStop
	case NoEffect:
		return c.NoEffectWarn, c.NoEffectStop
	case DeadEnd:
		return c.DeadEndWarn, c.DeadEndStop
	case Throttled:
		return c.ThrottledWarn, c.ThrottledStop
	case Denied:
		return max(c.DeniedStop-1, 1), c.DeniedStop
	case Blocked:
		return c.BlockedStop, c.BlockedStop // a blocked call's result is its warning
	default:
		return c.SendLimit, c.SendLimit
	}
}
