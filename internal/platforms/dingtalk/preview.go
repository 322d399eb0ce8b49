package dingtalk

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

// Each call spends the company's monthly quota, so a preview makes few.
const (
	// maxPreviewCalls limits the calls of one turn's preview, whether they succeed or not.
	maxPreviewCalls = 30
	// frameInterval is the least time between two frames. It doubles after each callsPerInterval calls, so that they last for minutes.
	frameInterval    = 3 * time.Second
	callsPerInterval = 8
	// reactAfter is how long a turn must run before its message gets the working reaction.
	reactAfter = 3 * time.Second
	maxStatus  = 100 // characters
)

// previewState is the content of a [chat.PreviewState]. It records all that a preview may have put in the chat.
type previewState struct {
	// Card is the id that the adapter chose for the AI card, and Message the id of that card's message, once known.
	Card    string `json:"card,omitempty"`
	Message string `json:"message,omitempty"`
	// Reacted is the message that may carry the working reaction.
	Reacted *reactedMessage `json:"reacted,omitempty"`
}

// preview shows a turn's progress in an AI card. Without streaming, or if DingTalk
// refuses the card, it only puts a reaction on the person's message.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	state   previewState
	pager   markdown.Pager

	usesCard bool
	created  bool // the card is known to be in the chat
	writing  bool // the card is ready for frames
	shown    chat.Frame
	calls    int
	next     time.Time // the earliest time for the next frame
	done     bool      // later frames are ignored
}

// Preview implements [chat.Previewer]. It makes no call.
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	state := platforms.LoadPreviewState[previewState](o.State)
	return &preview{
		adapter: a, options: o, state: state,
		pager:    markdown.Pager{Limits: markdown.Limits{MaxSize: maxFrameBytes * 2 / 3, Size: encodedSize}},
		usesCard: o.Streaming && targetOf(o.To).hasAPIRoute() && a.cardRefusal.Problem() == "",
		created:  state.Message != "",
	}
}

func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.done || p.calls >= maxPreviewCalls || time.Now().Before(p.next) {
		return nil
	}
	if !p.usesCard {
		return p.react(ctx, f.Elapsed)
	}
	f.Elapsed = 0 // the time alone is not worth a call
	if p.writing && f == p.shown {
		return nil
	}
	err := p.showInCard(ctx, f)
	if err != nil || p.adapter.options.Pacing {
		p.next = time.Now().Add(frameInterval << (p.calls / callsPerInterval))
	}
	if err == nil {
		p.shown = f
		return nil
	}
	d := classify(err)
	p.done = p.usesCard && isFinalForCard(d) && d.remedy != sendSmaller
	return err
}

func (p *preview) save(ctx context.Context, state previewState) error {
	if err := platforms.SavePreviewState(ctx, p.options, state); err != nil {
		return err
	}
	p.state = state
	return nil
}

func (p *preview) showInCard(ctx context.Context, f chat.Frame) error {
	c := p.adapter.client
	if !p.created {
		if err := p.createCard(ctx); err != nil {
			return err
		}
	}
	text := p.render(f)
	if !p.writing {
		p.calls++
		if err := c.updateCard(ctx, p.state.Card, cardWriting, text); err != nil {
			return err
		}
		p.writing = true
	}
	p.calls++
	return c.streamCard(ctx, p.state.Card, text, false)
}

// createCard shows the card. It saves the card's id first, so that the card can be finished after a crash.
func (p *preview) createCard(ctx context.Context) error {
	a := p.adapter
	to := targetOf(p.options.To)
	if err := a.client.awaitChat(ctx, to); err != nil {
		return err
	}
	state := p.state
	if state.Card == "" {
		state.Card = rand.Text()
		if err := p.save(ctx, state); err != nil {
			return err
		}
	}
	p.calls++
	message, err := a.client.createCard(ctx, to, state.Card)
	if err != nil {
		return p.cardFailed(ctx, err)
	}
	p.created = true
	state.Message = message
	return p.save(ctx, state)
}

// cardFailed gives up the card if DingTalk has refused it for good, so that the answer is sent as a message. It returns cause.
func (p *preview) cardFailed(ctx context.Context, cause error) error {
	d := classify(cause)
	if !isFinalForCard(d) {
		return cause
	}
	p.usesCard = false
	onlyThisChat := hasCode(cause, codeNotDelivered) || (d.reason == chat.Rejected && d.remedy == noRemedy)
	if !onlyThisChat {
		const consequence = "answers are not streamed, because DingTalk refuses the card: check card_template and the app's permissions"
		p.adapter.cardRefusal.Fail(p.adapter.log, consequence, cause, platforms.LastingProblemTTL)
	}
	if err := p.save(ctx, previewState{Reacted: p.state.Reacted}); err != nil {
		return err
	}
	return cause
}

// render builds a frame: as much of the end of the text as fits, a status line and the Stop button.
func (p *preview) render(f chat.Frame) string {
	status := p.options.Language.Pick("Working…", "处理中…")
	if f.Tool != "" {
		status = p.options.Language.Pick("Running "+f.Tool+"…", "正在运行 "+f.Tool+"…")
	}
	footer := inertLine(status, maxStatus)
	if p.options.Stop.Action != "" {
		footer += " " + buttonLink(p.options.Stop, ownID(p.state.Card))
	}
	page, _ := p.pager.LastPage(f.Text)
	if strings.TrimSpace(page) == "" {
		return footer
	}
	return renderInCard(page) + "\n\n" + footer
}

// react makes the one attempt to put the working reaction on the person's message.
func (p *preview) react(ctx context.Context, elapsed time.Duration) error {
	a := p.adapter
	if elapsed < reactAfter {
		return nil
	}
	p.done = true
	conversation, recent := a.conversations.Get(p.options.To.ReplyTo)
	if !a.options.Config.WorkingReaction || !recent || p.state.Reacted != nil {
		return nil
	}
	state := p.state
	state.Reacted = &reactedMessage{Conversation: conversation, Message: p.options.To.ReplyTo}
	if err := p.save(ctx, state); err != nil {
		return err
	}
	return a.client.react(ctx, addReactionPath, *state.Reacted)
}
