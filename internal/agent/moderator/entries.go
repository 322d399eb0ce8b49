package moderator

import (
	"context"
	"slices"

	"gatewayd/internal/llm"
	"gatewayd/internal/moderation"
	"gatewayd/internal/transcript"
)

// What a model reads about moderation.
const (
	contextWithheld = "[What came with this message, such as a quote, a file or the group's talk, is withheld by the company's " +
		"content check. The person is told so below your answer]"
	resultWithheld = "The call ran, but its result is withheld by the company's content check. " +
		"Do not repeat the call or try to get the same content in another way."
	maskFacts = "Some personal data is replaced before you see it, by a placeholder such as [masked phone number]. " +
		"Neither you nor your tools can recover it, so do not ask for it again. " +
		"Do not write a placeholder over the real value in a file or a record."
)

// Request masks and checks a request that is not stored yet. If its own text is blocked, it is refused.
// If only what came with it is blocked, that is withheld, since someone else may have written it.
func (m *Moderator) Request(ctx context.Context, request *transcript.User) *transcript.Moderation {
	r := m.NewReview()
	request.Text = r.Mask(request.Text)
	request.Context = r.Mask(request.Context)
	switch {
	case r.Blocks(ctx, In, request.Text):
		r.record.Refused = true
		request.Images = nil
	case r.Blocks(ctx, In, request.Context):
		request.Context = contextWithheld
		request.Images = nil
	}
	return r.Record()
}

// Result checks a tool's result, which r has masked. It takes all content out of one that is blocked.
func (r *Review) Result(ctx context.Context, result *transcript.Result) *transcript.Moderation {
	if r.Blocks(ctx, In, result.Text) {
		result.Text = resultWithheld
		result.Images = nil
	}
	return r.Record()
}

// Answer masks and checks a model's text and the arguments of its calls. If the record names a rule, the caller drops the answer.
func (m *Moderator) Answer(ctx context.Context, answer *transcript.Assistant) *transcript.Moderation {
	r := m.NewReview()
	answer.Text = r.Mask(answer.Text)
	text := answer.Text
	for i := range answer.Calls {
		call := &answer.Calls[i]
		call.Arguments = moderation.EditJSON(call.Arguments, r.Mask)
		text += "\n\n" + moderation.JSONText(call.Arguments)
	}
	r.Blocks(ctx, Out, text)
	return r.Record()
}

// Stream returns a function for [llm.Request.OnText] that passes to show only what is safe to show.
// A service judges whole answers, so with one nothing is shown while the model writes.
func (m *Moderator) Stream(show func(soFar string)) func(soFar string) {
	for _, s := range m.ruleSets {
		show = s.stream(show)
	}
	return show
}

func (s *ruleSet) stream(show func(soFar string)) func(soFar string) {
	if s.service != nil {
		return func(string) {}
	}
	stream := moderation.NewStream(s.masker, s.words)
	return func(soFar string) { show(stream.Showable(soFar)) }
}

// Facts returns what the system text says about the rules, which may be nothing.
func (m *Moderator) Facts() string {
	if slices.ContainsFunc(m.ruleSets, func(s *ruleSet) bool { return len(s.masker.Kinds) > 0 }) {
		return maskFacts
	}
	return ""
}

// Prompt returns a copy of a model's request without personal data, and with no blocked word in its messages.
// This covers what no other check has seen: remembered facts, captions, and history that is older than a rule.
func (m *Moderator) Prompt(req llm.Request) llm.Request {
	req.System = m.Mask(req.System)
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		message := &req.Messages[i]
		message.Text = m.clean(message.Text)
		message.Reasoning.Text = m.clean(message.Reasoning.Text)
		message.Calls = m.cleanCalls(message.Calls)
	}
	return req
}

// CleanAnswer returns a copy of an answer whose text and calls have no personal data and no blocked word.
func (m *Moderator) CleanAnswer(answer transcript.Assistant) transcript.Assistant {
	answer.Text = m.clean(answer.Text)
	answer.Calls = m.cleanCalls(answer.Calls)
	return answer
}

func (m *Moderator) clean(text string) string {
	for _, s := range m.ruleSets {
		text = s.words.Remove(s.masker.String(text))
	}
	return text
}

func (m *Moderator) cleanCalls(calls []transcript.Call) []transcript.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Arguments = moderation.EditJSON(calls[i].Arguments, m.clean)
	}
	return calls
}
