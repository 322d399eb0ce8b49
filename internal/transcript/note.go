package transcript

import (
	"maps"
	"slices"
	"strings"
)

// Note is what the gateway tells the model beside a request, such as remembered facts.
// Notes are in the transcript because a change there only extends a provider's cached prompt,
// while a change to the system prompt would invalidate it.
//
// The latest note with a given Heading holds all current lines for that heading. The model's view shows
// each of those lines once, in the note where it first appeared, and hides the lines that were dropped since.
type Note struct {
	Heading string   `json:"heading"`
	Lines   []string `json:"lines,omitempty"`
	// From lists the ids of the people whose words are in the note, so that erasure can find it.
	From []string `json:"from,omitempty"`
	// Dated marks a note about the moment when it was given, such as the time. Later notes do not replace it.
	Dated bool `json:"dated,omitempty"`
	// DropsLines marks a note that lacks a line of the previous one, and so changes the view of earlier entries.
	DropsLines bool `json:"drops,omitempty"`
}

// NeedsNotes reports whether a request has arrived, or entries have left the view, since the model's last answer.
func (t Turn) NeedsNotes() bool {
	for _, e := range slices.Backward(t) {
		if e.Assistant != nil {
			break
		}
		if e.User != nil || e.Summary != nil || e.Omit != nil {
			return true
		}
	}
	return false
}

// NoteChanges returns the entries, if any, that make the model's view of entries show the current notes.
func NoteChanges(entries []Entry, current []Note) (changes []Entry) {
	shown := revisionsOf(entries).latestNotes(entries)
	for _, heading := range slices.Sorted(maps.Keys(shown)) {
		if !shown[heading].Dated && !slices.ContainsFunc(current, func(n Note) bool { return n.Heading == heading }) {
			current = append(slices.Clip(current), Note{Heading: heading})
		}
	}
	for _, note := range current {
		previous := shown[note.Heading].Lines
		if slices.Equal(previous, note.Lines) {
			continue
		}
		kept := setOf(note.Lines)
		note.DropsLines = !note.Dated && slices.ContainsFunc(previous, func(line string) bool { return !kept[line] })
		changes = append(changes, Entry{Note: &note})
	}
	return changes
}

// latestNotes returns, by heading, the last note that is in view.
func (r revisions) latestNotes(entries []Entry) map[string]Note {
	latest := map[string]Note{}
	for _, e := range entries {
		if e.Note != nil && (r.keepsNotes() || !r.summarised(e.ID)) && !r.omitted(e.ID) {
			latest[e.Note.Heading] = *e.Note
		}
	}
	return latest
}

// currentLines returns, by heading, the lines of the last note that is in view.
func (r revisions) currentLines(entries []Entry) map[string]lineSet {
	lines := map[string]lineSet{}
	for heading, note := range r.latestNotes(entries) {
		lines[heading] = setOf(note.Lines)
	}
	return lines
}

type lineSet map[string]bool

func setOf(lines []string) lineSet {
	set := make(lineSet, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}

// addNote shows a note's current lines that no earlier note has shown.
// The note goes before the requests that came with it, so that the person's message comes last.
func (v *viewBuilder) addNote(e Entry) {
	note := e.Note
	lines := note.Lines
	if !note.Dated {
		unshown := v.unshownLines[note.Heading]
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !unshown[line] })
		for _, line := range lines {
			delete(unshown, line)
		}
	}
	if len(lines) > 0 {
		text := "[" + note.Heading + "]\n" + EscapeSteer(strings.Join(lines, "\n"))
		v.messages = append(v.messages, Message{Role: RoleUser, Text: v.clipped(e.ID, text), Source: e.ID, Note: true})
	}
}
