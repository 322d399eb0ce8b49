package llm

import (
	"reflect"

	"go.uber.org/zap"
)

const (
	// raisedOutputCap replaces a server's own default where that is too low.
	raisedOutputCap = 16384
	// The output caps to step down to when a server refuses ours.
	reducedOutputCap = 4096
	minOutputCap     = 1024
)

// adaptRequest changes a refused request as little as possible, so that the server may accept it. It first
// changes what the server objected to, and then simplifies the history. It reports whether it found a change.
func (l *retryLoop) adaptRequest(failure *Error) bool {
	if failure.Kind == OutputCap {
		return l.lowerOutputCap()
	}
	objection := failure.Objection
	quirks := l.options.quirks.adaptedTo(objection)
	// A quirk changes at most once in a loop, or two objections could switch it back and forth.
	alreadyChanged := l.options.quirks ^ l.initialQuirks
	undoes := alreadyChanged.Has(quirks ^ l.options.quirks)
	if !undoes && l.changeOptions(func(o *promptOptions) { o.quirks = quirks }) {
		return true
	}
	switch objection {
	case ToImages, ToOneImage, ToSize:
		return l.dropImages(failure) || l.simplifyHistory()
	}
	return l.simplifyHistory() || l.dropImages(failure) || l.dropCacheParts(failure)
}

// dropCacheParts stops marking chat completions for caching, which a relay may refuse without naming the marks.
// OpenRouter is known to take them, so a refusal from there has another cause.
func (l *retryLoop) dropCacheParts(failure *Error) bool {
	if failure.Kind != BadRequest || l.config.address().Hostname() == "openrouter.ai" {
		return false
	}
	return l.changeOptions(func(o *promptOptions) { o.quirks &^= CacheMarksInParts })
}

// changeOptions applies a change if it makes a difference to the prompt, and reports whether it did.
func (l *retryLoop) changeOptions(change func(*promptOptions)) bool {
	changed := l.options
	change(&changed)
	if changed == l.options {
		return false
	}
	prompt := l.buildPrompt(l.completion.req, changed)
	if reflect.DeepEqual(prompt, l.prompt) {
		return false
	}
	l.options = changed
	l.prompt = prompt
	return true
}

func (l *retryLoop) simplifyHistory() bool {
	return l.changeOptions(func(o *promptOptions) { o.simplified = true })
}

// dropImages removes the images of earlier turns, and if there are none, all images. It removes all at once
// if the server says that the model takes none. It reports whether the prompt changed.
func (l *retryLoop) dropImages(failure *Error) bool {
	if !l.prompt.hasPictures() {
		return false
	}
	otherCause := failure.Kind != BadRequest || failure.Objection == ToOneImage || failure.Objection == ToSize
	mayLackVision := !otherCause && !l.acceptedImages.Load()
	saysNoVision := mayLackVision && failure.Objection == ToImages
	l.suspectNoVision = saysNoVision || (mayLackVision && !l.knownToAcceptImages())
	if !saysNoVision && l.changeOptions(func(o *promptOptions) { o.images = newImages }) {
		return true
	}
	return l.changeOptions(func(o *promptOptions) { o.images = noImages })
}

// outputCap returns the cap that a prompt asks for, or zero to leave it to the server.
func (c *Client) outputCap(options promptOptions) int {
	if options.maxTokens == 0 && options.quirks.Has(lowDefaultCap) {
		return min(raisedOutputCap, c.config.ContextWindow/4)
	}
	return options.maxTokens
}

func (l *retryLoop) lowerOutputCap() bool {
	return l.changeOptions(func(o *promptOptions) {
		switch {
		case o.maxTokens == 0 && o.quirks.Has(lowDefaultCap):
			o.quirks &^= lowDefaultCap
		case o.maxTokens == 0 || o.maxTokens > reducedOutputCap:
			o.maxTokens = reducedOutputCap
		default:
			o.maxTokens = min(o.maxTokens, minOutputCap)
		}
	})
}

// addReminder tells the model what was wrong with its last answer. The reminder is not stored in the
// transcript.
func (l *retryLoop) addReminder(objection Objection) {
	if objection != toLeakedCall && objection != toForbiddenCall {
		return
	}
	l.changeOptions(func(o *promptOptions) {
		o.reminder = "[Your last reply held a tool call written as text, which cannot be run. Make a real tool call, or answer without one.]"
		if req := l.completion.req; req.NoCalls || len(req.Tools) == 0 {
			o.noTools = true
			o.reminder = "[No tool can be called now. Answer in words.]"
		}
	})
}

// saveFindings keeps the changes that led to an answer, so that later calls start with them.
func (l *retryLoop) saveFindings() {
	l.down.clear()
	if l.options.toolsLeftOut > 0 { // the fault lay with those tools, so the others need not lose their keywords
		l.options.quirks &^= basicSchemas &^ l.initialQuirks
	}
	if l.options.quirks != l.initialQuirks {
		l.quirks.Store(uint32(l.options.quirks))
	}
	switch {
	case l.prompt.hasPictures():
		l.acceptedImages.Store(true)
	case l.suspectNoVision:
		l.refusesImages.setFor(refusesImagesFor)
		l.log.Warn("the model refused images and answered without them", zap.String("vision", l.config.Vision))
	}
}

// detectOverflow returns the error for a loop that has given up. Some servers refuse a prompt that is too long
// without saying so, so an unexplained refusal of a long prompt becomes an Overflow.
func (l *retryLoop) detectOverflow(failure *Error) *Error {
	unexplained := failure.Objection == Unexplained || (failure.Kind == OutputCap && failure.Status != 0)
	if failure.Objection == ToSize || (unexplained && l.prompt.estimatedTokens > l.config.ContextWindow/2) {
		return &Error{Kind: Overflow, Status: failure.Status, Detail: failure.Detail}
	}
	return failure
}
