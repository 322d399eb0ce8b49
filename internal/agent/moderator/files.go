package moderator

import (
	"context"
	"iter"
	"slices"
	"strings"

	"gatewayd/internal/transcript"
)

const (
	// pieceBytes is about how much of a file's text is checked at once.
	pieceBytes = 256 << 10
	// overlapBytes is how much of one piece begins the next. It is more than the longest blocked word.
	overlapBytes = 1 << 10
)

// CanBlock reports whether the rules do more than mask.
func (m *Moderator) CanBlock() bool {
	return slices.ContainsFunc(m.ruleSets, func(s *ruleSet) bool { return s.words != nil || s.service != nil })
}

// File checks the lines of a file that is about to be sent. It returns a record only if the file is blocked.
// The file itself is not masked, since no model reads it. What the service is sent of it is.
func (m *Moderator) File(ctx context.Context, lines iter.Seq[string]) *transcript.Moderation {
	r := m.NewReview()
	var overlap string
	for piece := range piecesOf(lines) {
		text := overlap + r.Mask(piece)
		if r.Blocks(ctx, Out, text) {
			return &transcript.Moderation{Rule: r.record.Rule, Match: r.record.Match, Unsent: true}
		}
		overlap = lastLines(text)
	}
	return nil
}

// piecesOf joins lines into pieces of about pieceBytes.
func piecesOf(lines iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		var piece strings.Builder
		for line := range lines {
			piece.WriteString(line)
			if piece.Len() < pieceBytes {
				continue
			}
			if !yield(piece.String()) {
				return
			}
			piece.Reset()
		}
		if piece.Len() > 0 {
			yield(piece.String())
		}
	}
}

// lastLines returns the lines that hold a text's last overlapBytes. It cuts
// only a very long line, because the rest of a cut word could be a blocked one.
func lastLines(text string) string {
	text = text[max(0, len(text)-2*overlapBytes):]
	start := strings.LastIndexByte(text[:max(0, len(text)-overlapBytes)], '\n') + 1
	return strings.ToValidUTF8(text[start:], "")
}
