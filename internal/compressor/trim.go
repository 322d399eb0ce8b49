package compressor

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// clip cuts each message of more than maxTokens down to keep tokens, and saves its whole text in the workspace.
func (c *Compressor) clip(ctx context.Context, messages []transcript.Message, maxTokens, keep int) error {
	var clips []transcript.Entry
	for _, m := range messages {
		size := transcript.EstimateTokens(m.Text)
		if size <= maxTokens || m.IsRequestNote() { // a clip of the note's entry would cut the request instead
			continue
		}
		clip := &transcript.Clip{Of: m.Source, Bytes: len(m.Text) * keep / size}
		if earlier := c.clipOf(m.Source); earlier != nil {
			clip.Path = earlier.Path
		} else {
			clip.Path = c.save(m.Text)
		}
		clips = append(clips, transcript.Entry{Clip: clip})
	}
	if len(clips) == 0 {
		return nil
	}
	c.Metrics.count(clipped)
	return c.Journal.Append(ctx, clips...)
}

func (c *Compressor) clipOf(id transcript.ID) *transcript.Clip {
	for _, e := range c.Journal.Entries() {
		if e.Clip != nil && e.Clip.Of == id {
			return e.Clip
		}
	}
	return nil
}

// save returns the file's path, or "" if it could not be written. The transcript has the text either way.
func (c *Compressor) save(text string) string {
	path := workspace.LongMessageName([]byte(text))
	if err := c.Save(path, []byte(text)); err != nil {
		c.Log.Warn("cannot save an oversized message to the workspace", zap.Error(err))
		return ""
	}
	return path
}

// shrink cuts old tool output down, unless that would save too little to justify invalidating the provider's prompt cache.
func (c *Compressor) shrink(ctx context.Context) error {
	entries := c.Journal.Entries()
	before := c.view()
	if c.size(before) <= c.threshold() {
		return nil
	}
	last := entries[len(entries)-1]
	shrink := transcript.Entry{Turn: last.Turn, Shrink: &transcript.Shrink{Through: cutPoint(entries, before, c.recentTokens())}}
	after := transcript.ModelView(append(slices.Clip(entries), shrink))
	if transcript.EstimateMessages(before)-transcript.EstimateMessages(after) < c.Window/10 {
		return nil
	}
	c.Metrics.count(shrunk)
	return c.Journal.Append(ctx, shrink)
}

// forceFit makes the view fit when no summary could. It clips the messages that cannot be
// left out, and if that is not enough it leaves out the oldest messages. Leaving them out
// is not recorded, so a later summary is still written from the whole transcript.
func (c *Compressor) forceFit(ctx context.Context) (View, error) {
	if kept := c.dropOldest(); transcript.EstimateMessages(kept) > c.messageLimit() {
		share := tokensPerMessage(kept, c.messageLimit()*2/3)
		if err := c.clip(ctx, kept, share, share); err != nil {
			return View{}, err
		}
	}
	view := c.view()
	c.lastViewTokens = c.size(view)
	if c.lastViewTokens <= c.promptLimit() {
		return View{Messages: view}, nil
	}
	kept := c.dropOldest()
	if len(kept) > len(view) { // no message was left out, and only the notice was added
		return View{Messages: view}, nil
	}
	c.lastViewTokens = c.overhead + transcript.EstimateMessages(kept)
	c.Metrics.count(shortened)
	return View{Messages: kept, Shortened: true}, nil
}

// tokensPerMessage returns the tokens to which the larger messages must be cut for all of them to fit in room.
func tokensPerMessage(messages []transcript.Message, room int) int {
	const minShare = 100
	sizes := make([]int, len(messages))
	for i, m := range messages {
		sizes[i] = messageTokens(m)
	}
	slices.Sort(sizes)
	for len(sizes) > 1 && sizes[0] <= room/len(sizes) {
		room -= sizes[0]
		sizes = sizes[1:]
	}
	return max(minShare, room/len(sizes))
}

// dropOldest returns a view without the oldest messages, but with the current notes.
// A notice after the last real summary says that messages are missing.
func (c *Compressor) dropOldest() []transcript.Message {
	const notice = "(Some earlier messages did not fit, and are left out for now.)"
	entries := c.Journal.Entries()
	full := c.view()
	previous, _ := c.splitView(full, 0)
	last := entries[len(entries)-1]
	for keep := c.messageLimit() * 3 / 4; ; keep /= 2 {
		gap := &transcript.Summary{
			Through: max(cutPoint(entries, full, keep), c.summarisedThrough()), Text: previous + "\n\n" + notice, KeepsNotes: true,
		}
		view := transcript.ModelView(append(slices.Clip(entries), transcript.Entry{ID: last.ID + 1, Turn: last.Turn, Summary: gap}))
		if keep == 0 || transcript.EstimateMessages(view) <= c.messageLimit() {
			return view
		}
	}
}
