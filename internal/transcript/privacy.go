package transcript

// Privacy says who in a group may see an entry. Once a turn has an entry that is not public, all that
// its model and tools write afterwards may derive from that entry, and gets at least the same level.
type Privacy int

// The levels, from the least private. Entries store these numbers.
const (
	Public Privacy = iota
	// Personal entries derive from something that was read with the asker's own rights.
	// No later turn sees them, apart from the text of the answer, which goes to the chat.
	Personal
	// Private entries are personal, and their text goes to the asker alone. No later turn sees that text either.
	Private
)

// PrivateNote follows the result that makes a turn private. The request's note has told the model that the whole group reads its answer.
const PrivateNote = "[From the gateway: that used the asker's own access, so from here on only they get what you write, " +
	"in their direct chat. The group does not see it.]"

// What a later turn reads in the place of an entry that is not public.
const (
	withheldRequest = "(A result that was meant for one person only.)"
	withheldResult  = "[Left out: this was read with the rights of the person who asked. " +
		"If the present request needs it, call the tool again.]"
	withheldAnswer = "(I sent my answer to this person's direct chat, because it used their own access. It is not shown in the group.)"
)

// Privacy returns the highest level among the turn's entries.
func (t Turn) Privacy() Privacy {
	level := Public
	for _, e := range t {
		level = max(level, e.Privacy)
	}
	return level
}

// firstPrivate returns the id of the turn's first Private entry, or zero.
func (t Turn) firstPrivate() ID {
	for _, e := range t {
		if e.Privacy == Private {
			return e.ID
		}
	}
	return 0
}

// MarkPrivacy raises, in place, the level of the entries that are about to be appended to the turn.
func (t Turn) MarkPrivacy(entries []Entry) {
	level := t.Privacy()
	for i, e := range entries {
		level = max(level, e.Privacy)
		if e.holdsOutput() {
			entries[i].Privacy = level
		}
	}
}

// holdsOutput reports whether an entry holds, or points to, something that a model or a tool wrote.
func (e Entry) holdsOutput() bool {
	return e.Assistant != nil || e.Result != nil || e.Review != nil || e.Advice != nil ||
		e.Caption != nil || e.Summary != nil || e.Clip != nil
}

// PersonalFiles lists the workspace files that the gateway saved for the entries that are not public.
func (t Turn) PersonalFiles() (paths []string) {
	for _, e := range t {
		switch {
		case e.Privacy == Public:
		case e.Result != nil && e.Result.Provenance != nil:
			paths = append(paths, e.Result.Provenance.Files...)
		case e.User != nil && e.User.Provenance != nil:
			paths = append(paths, e.User.Provenance.Files...)
		case e.Clip != nil && e.Clip.Path != "":
			paths = append(paths, e.Clip.Path)
		}
	}
	return paths
}

// withholdEnded returns entries as the open turn at their end, or else the next one, may see them.
func withholdEnded(entries []Entry, open Turn) []Entry {
	if Turn(entries).Privacy() == Public {
		return entries
	}
	var visible []Entry
	for _, turn := range SplitTurns(entries[:len(entries)-len(open)]) {
		visible = append(visible, turn.withheld()...)
	}
	return append(visible, open...)
}

// withheld returns an ended turn as later turns see it. Each call that stays still has its result.
func (t Turn) withheld() (visible Turn) {
	roundVisible := true
	for _, e := range t {
		switch {
		case e.Privacy == Public:
		case e.User != nil:
			e.User = &User{Text: withheldRequest, Sender: e.User.Sender, Speaker: e.User.Speaker, Created: e.User.Created}
		case e.Result != nil && roundVisible:
			e.Result = &Result{CallID: e.Result.CallID, Text: withheldResult}
		case e.Assistant == nil:
			continue
		case len(e.Assistant.Calls) > 0:
			roundVisible = false
			continue
		case e.Privacy == Private:
			e.Assistant = &Assistant{Text: withheldAnswer}
		default:
			e.Assistant = &Assistant{Text: e.Assistant.Text, Incomplete: e.Assistant.Incomplete, Cut: e.Assistant.Cut, Erased: e.Assistant.Erased}
		}
		visible = append(visible, e)
	}
	return visible
}
