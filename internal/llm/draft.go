package llm

import (
	"context"
	"time"

	"gatewayd/internal/transcript"
)

// maxOutput bounds one answer, at several times the most that any model may write.
const maxOutput = 4 << 20

// draft collects an answer while the model writes it. It aborts the attempt if the model is idle for too long
// or writes too much, or repeats itself.
type draft struct {
	thinkFilter
	size    int    // bytes of output so far
	preview string // the text that onText was last given

	runaway     *runawayCheck
	onText      func(string)
	meter       *meter
	abort       context.CancelCauseFunc
	idleTimeout time.Duration
	idleTimer   *time.Timer
}

func (d *draft) startIdleTimer() {
	d.idleTimer = time.AfterFunc(d.idleTimeout, func() {
		d.abort(&Error{Kind: Timeout, Detail: "no output for " + d.idleTimeout.String()})
	})

}

func (d *draft) add(delta Delta) {
	size := len(delta.Text) + len(delta.Reasoning) + delta.OtherBytes
	if size == 0 {
		return
	}
	d.size += size
	if d.size > maxOutput {
		d.abort(&Error{Kind: OutputCap, Detail: "the answer passed 4 MiB"})
		return
	}
	d.idleTimer.Reset(d.idleTimeout)
	d.meter.recordOutput(size)
	delta = d.runaway.scan(delta)
	if d.runaway.found {
		d.abort(runawayError())
	}
	if delta.Reasoning != "" {
		d.writeReasoning(delta.Reasoning)
	}
	d.write(delta.Text)
	if text := d.visible(); d.onText != nil && text != "" && text != d.preview {
		d.preview = text
		d.onText(text)
	}
}

// usage returns the tokens of the attempt, with estimates for what the provider did not report.
func (d *draft) usage(prompt Prompt, outcome Outcome, failure *Error) transcript.Usage {
	usage := outcome.Usage
	// A request that was refused or never arrived is free. One that timed out or was cancelled is still billed.
	if d.size == 0 && failure != nil && failure.Kind != Timeout && failure.Kind != Cancelled {
		return usage
	}
	if usage.Input == 0 {
		usage.Input = prompt.estimatedTokens
		usage.Estimated = true
	}
	if usage.Output == 0 || failure != nil {
		written := transcript.EstimateTokens(d.text.String()) + transcript.EstimateTokens(d.reasoning.String())
		for _, call := range outcome.Calls {
			written += transcript.EstimateTokens(call.Name + call.Arguments)
		}
		if written > usage.Output {
			usage.Output = written
			usage.Estimated = true
		}
	}
	return usage
}
