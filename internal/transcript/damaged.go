package transcript

import (
	"slices"
	"time"
)

// What a model reads in the place of a damaged request, and of a damaged answer.
const (
	damagedRequestText = "(This message could not be read from storage.)"
	damagedAnswerText  = "(The rest of this exchange could not be read from storage. I will not take it up again unless the person asks.)"
)

// WellFormed reports whether a stored entry records something, is a request if it begins its turn, and revises only earlier entries.
func (e Entry) WellFormed() bool {
	if e.ID == e.Turn {
		return e.User != nil
	}
	switch {
	case e.Summary != nil:
		return e.Summary.Through < e.ID
	case e.Shrink != nil:
		return e.Shrink.Through < e.ID
	case e.Clip != nil:
		return e.Clip.Of < e.ID && e.Clip.Bytes >= 0
	}
	return e != Entry{ID: e.ID, Turn: e.Turn, At: e.At, Took: e.Took, Privacy: e.Privacy}
}

// StandIn returns the entry that readers get in the place of one whose content cannot be read.
//
// A turn still begins with a request. An entry outside any turn was a jump, and its stand-in jumps
// to the start, so that nothing that a person undid or left behind returns to the model's view.
func StandIn(id, turn ID, at time.Time) Entry {
	e := Entry{ID: id, Turn: turn, At: at, Damaged: true}
	switch turn {
	case id:
		e.User = &User{Text: damagedRequestText, Created: at}
	case 0:
		e.Jump = &Jump{Reason: "damaged"}
	}
	return e
}

// Damaged reports whether one of the turn's entries is damaged.
func (t Turn) Damaged() bool {
	return slices.ContainsFunc(t, func(e Entry) bool { return e.Damaged })
}

// closeDamagedTurn adds a stand-in answer to an ended turn that has lost its own, so that the next
// turn does not carry out its request again. The turn's messages begin at the index firstMessage.
func (v *viewBuilder) closeDamagedTurn(turn Turn, firstMessage int) {
	if len(v.messages) == firstMessage || turn[0].Turn == v.openTurn || !turn.Damaged() {
		return
	}
	if v.messages[len(v.messages)-1].Role != RoleAssistant {
		v.messages = append(v.messages, Message{Role: RoleAssistant, Text: damagedAnswerText, Source: turn[len(turn)-1].ID})
	}
}
