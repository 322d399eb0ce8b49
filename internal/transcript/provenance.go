package transcript

import "slices"

// Provenance records whose words and which files an entry holds, so that erasing a person can find them.
// It is nil in entries that the release with schema 8 stored, in requests without context, and in results that no tool produced.
type Provenance struct {
	// Quoted lists the ids of the people whose messages the entry's text repeats.
	Quoted []string `json:"quoted,omitempty"`
	// Files lists the workspace files that the gateway saved for a result. A request's files are its Attachments.
	Files []string `json:"files,omitempty"`
}

// AddQuoted adds a person's id to Quoted, unless it is empty or already there.
func (p *Provenance) AddQuoted(person string) {
	if person != "" && !slices.Contains(p.Quoted, person) {
		p.Quoted = append(p.Quoted, person)
	}
}
