package compressor

import (
	"slices"

	"gatewayd/internal/transcript"
)

// Size estimates the number of tokens in a prompt made of these entries.
func Size(entries []transcript.Entry) int {
	return promptTokens(entries, transcript.ModelView(entries), 0)
}

// promptTokens returns the tokens in a prompt. It starts from the provider's last reported count and
// estimates only the later messages. If the view has been revised since then, it estimates all of it.
func promptTokens(entries []transcript.Entry, view []transcript.Message, overhead int) int {
	for _, e := range slices.Backward(entries) {
		if e.Revises() {
			break
		}
		if a := e.Assistant; a != nil && a.Usage.Input > 0 && !a.Usage.Estimated && !a.Shortened {
			if at := slices.IndexFunc(view, func(m transcript.Message) bool { return m.Source == e.ID }); at >= 0 {
				return a.Usage.Input + transcript.EstimateMessages(view[at:])
			}
		}
	}
	return overhead + transcript.EstimateMessages(view)
}

func messageTokens(m transcript.Message) int {
	return transcript.EstimateMessages([]transcript.Message{m})
}

// cutPoint returns the id of the last entry before the view's latest keep tokens, or zero if there
// is none. It never splits a group, which is a call with its results, or consecutive requests
// with their answer. The last group is kept whatever its size.
func cutPoint(entries []transcript.Entry, view []transcript.Message, keep int) transcript.ID {
	tokensByEntry := map[transcript.ID]int{}
	for _, m := range view {
		tokensByEntry[m.Source] += messageTokens(m)
	}
	var through transcript.ID
	kept := 0
	for i, e := range slices.Backward(entries) {
		kept += tokensByEntry[e.ID]
		if i == 0 || (kept > keep && through != 0) {
			break
		}
		if startsGroup(entries, i) {
			through = entries[i-1].ID
		}
	}
	return through
}

// startsGroup reports whether the view can be cut right before entries[i].
func startsGroup(entries []transcript.Entry, i int) bool {
	e, before := entries[i], entries[i-1]
	followsInput := before.User != nil || before.Advice != nil || before.Note != nil
	return e.ID == e.Turn || (e.Assistant != nil && !followsInput)
}
