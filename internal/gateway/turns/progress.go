package turns

import (
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/transcript"
)

// progress is what a turn is doing at this moment. It implements [agent.Progress].
type progress struct {
	mu      sync.Mutex
	earlier string // the reply's text from the model calls that are in the transcript
	current callText
	tool    string
	// checkingWait is set while a resumed turn only checks whether its wait is over. No preview is shown for that.
	checkingWait atomic.Bool
	// private is set once the model's text is for the asker alone. The preview, which a group sees, gets no more of it.
	private atomic.Bool
}

// A callText is the text of a model call that is not in the transcript yet.
type callText struct {
	text    string
	follows transcript.ID // see [turn.latestAnswerID]
	shown   bool          // a preview has shown some of it
}

// SetText ignores an empty text, so that the text of a failed attempt stays until a retry has written something.
func (p *progress) SetText(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text == "" {
		return
	}
	p.checkingWait.Store(false)
	if !p.private.Load() {
		p.current.text = text
	}
}

func (p *progress) SetTool(tool string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tool = tool
}

// restart sets the text from which the turn's next model call goes on.
func (p *progress) restart(earlier string, current callText) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.earlier = earlier
	p.current = current
}

// frame returns the frame to show. If streaming is set, the current call's text counts as shown from now on.
func (p *progress) frame(elapsed time.Duration, streaming bool) chat.Frame {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := transcript.WithoutControlWordsSoFar(p.current.text)
	if streaming && text != "" {
		p.current.shown = true
	}
	return chat.Frame{Text: i18n.Paragraphs(p.earlier, text), Tool: p.tool, Elapsed: elapsed}
}

// shownText returns the current call's text, which is empty unless a preview has shown some of it.
func (p *progress) shownText() callText {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.current.shown {
		return callText{}
	}
	shown := p.current
	shown.text = transcript.WithoutControlWordsSoFar(shown.text)
	return shown
}
