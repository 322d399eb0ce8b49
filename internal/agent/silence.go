package agent

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/transcript"
)

// silenceReminder is sent once to a model that has said nothing. It is not stored in the transcript.
const silenceReminder = "[From the gateway, not the person] Your last reply said nothing, and the person is waiting. " +
	"Go on with their request, or give them your answer now. Do not repeat what you have already written to them."

// followsResult reports whether a tool result is the last of these messages.
func followsResult(messages []transcript.Message) bool {
	return len(messages) > 0 && messages[len(messages)-1].Role == transcript.RoleTool
}

// isSilence reports whether an answer leaves the person with nothing. Only an unattended turn may end with a control word alone.
func (l *turnLoop) isSilence(answer *transcript.Assistant) bool {
	if len(answer.Calls) > 0 {
		return false
	}
	return answer.Text == "" || (transcript.IsNoReply(answer.Text) && !l.Scope.Unattended)
}

// handleSilence ends the turn if the model gave its answer beside its last calls. Otherwise it has the model asked again, once.
func (l *turnLoop) handleSilence(ctx context.Context) *Ending {
	switch {
	case l.answeredBesideCalls(ctx):
	case l.reminder == "":
		l.reminder = silenceReminder
		return nil
	default:
		l.addRemark(NothingAdded)
	}
	return &Ending{End: transcript.End{Outcome: transcript.Answered}}
}

// answeredBesideCalls reports whether the text of the last round can stand as the answer. It can if the round's calls
// only stored or sent something, and succeeded. Text written before a call that reads cannot hold what that call found.
func (l *turnLoop) answeredBesideCalls(ctx context.Context) bool {
	turn := l.openTurn()
	rounds := turn.Rounds()
	if len(rounds) == 0 {
		return false
	}
	round := rounds[len(rounds)-1]
	// After a new message, or once the text has been sent, the person expects something more.
	outdated := slices.ContainsFunc(turn, func(e transcript.Entry) bool { return e.ID > round.ID && (e.User != nil || e.Delivery != nil) })
	at := slices.IndexFunc(turn, func(e transcript.Entry) bool { return e.ID == round.ID })
	text := transcript.WithoutControlWords(turn[at].Assistant.Text)
	announces := strings.TrimRight(text, ":：…") != text || strings.HasSuffix(text, "...")
	if outdated || text == "" || announces {
		return false
	}
	for i, call := range l.guardedCalls(ctx, round) {
		if call.Traits.ReadOnly || !call.Traits.Idempotent || round.Steps[i].Result.Failed {
			return false
		}
	}
	return true
}
