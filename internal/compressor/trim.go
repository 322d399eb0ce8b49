package compressor

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// clip shows keep tokens of each message that has more than most, and saves the whole of it to the workspace.
func (c *Compressor) clip(ctx context.Context, messages []transcript.Message, most, keep int) error {
	var clips []transcript.Entry
	for _, m := range messages {
		size := transcript.EstimateTokens(m.Text)
		if size <= most {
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

// shrink cuts old tool output down, unless that would save too little to be worth the provider's cache.
func (c *Compressor) shrink(ctx context.Context) error {
	entries, before := c.Journal.Entries(), c.view()
	if c.size(before) <= c.threshold() {
		return nil
	}
	last := entries[len(entries)-1]
	shrink := transcript.Entry{Turn: last.Turn, Shrink: &transcript.Shrink{Through: cut(entries, before, c.tail())}}
	after := transcript.ModelView(append(slices.Clip(entries), shrink))
	if transcript.EstimateMessages(before)-transcript.EstimateMessages(after) < c.Window/10 {
		return nil
	}
	c.Metrics.count(shrunk)
	return c.Journal.Append(ctx, shrink)
}

// squeeze is the last resort. What cannot be left out shares the room, and if
// that is not enough the view goes without its oldest messages. That is not
// recorded, so a later summary is still written from the whole history.
func (c *Compressor) squeeze(ctx context.Context) (View, error) {
	if kept := c.dropOldest(); transcript.EstimateMessages(kept) > c.room() {
		share := fairShare(kept, c.room()*2/3)
		if err := c.clip(ctx, kept, share, share); err != nil {
			return View{}, err
		}
	}
	view := c.view()
	if c.sent = c.size(view); c.sent <= c.limit() {
		return View{Messages: view}, nil
	}
	kept := c.dropOldest()
	if len(kept) > len(view) { // nothing but the note would change
		return View{Messages: view}, nil
	}
	c.sent = c.overhead + transcript.EstimateMessages(kept)
	c.Metrics.count(shortened)
	return View{Messages: kept, Shortened: true}, nil
}

// fairShare is the size to which the larger messages must be cut for all to fit in room.
func fairShare(messages []transcript.Message, room int) int {
	const least = 100
	sizes := make([]int, len(messages))
	for i, m := range messages {
		sizes[i] = tokens(m)
	}
	slices.Sort(sizes)
	for len(sizes) > 1 && sizes[0] <= room/len(sizes) {
		room, sizes = room-sizes[0], sizes[1:]
	}
	return max(least, room/len(sizes))
}

// dropOldest puts a note, after the last real summary, where the next summary would be.
func (c *Compressor) dropOldest() []transcript.Message {
	const note = "(Some earlier messages did not fit, and are left out for now.)"
	entries, view := c.Journal.Entries(), c.view()
	previous, _ := c.split(view, 0)
	last := entries[len(entries)-1]
	for keep := c.room() * 3 / 4; ; keep /= 2 {
		gap := &transcript.Summary{Through: max(cut(entries, c.view(), keep), c.summarisedThrough()), Text: previous + "\n\n" + note}
		view = transcript.ModelView(append(slices.Clip(entries), transcript.Entry{ID: last.ID + 1, Turn: last.Turn, Summary: gap}))
		if keep == 0 || transcript.EstimateMessages(view) <= c.room() {
			return view
		}
	}
}
