package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"gatewayd/internal/transcript"
)

// callOverhead is how many bytes a call counts for, in addition to its text, against the limit on output.
const callOverhead = 64

// callAssembler assembles tool calls from streamed fragments. No single field says which call a fragment
// belongs to: indexes go missing, stay at 0 or rise within a call, and IDs and names are left out or repeated.
type callAssembler struct {
	list    []*partialCall
	byID    map[string]*partialCall
	byIndex map[int]*partialCall
}

type partialCall struct {
	id, name  string
	arguments partialJSON
	extra     json.RawMessage
	// maybeRepeat marks a call that may be only a repetition of the previous call's name.
	maybeRepeat bool
}

// add takes a fragment and returns how many bytes it kept.
func (a *callAssembler) add(d callDelta) (kept int) {
	if a.list == nil {
		a.byID = map[string]*partialCall{}
		a.byIndex = map[int]*partialCall{}
	}
	c, known := a.findContinued(d)
	if c == nil || c.isEndedBy(d, known) {
		c = &partialCall{maybeRepeat: c != nil && known && c.name == d.Function.Name && (d.ID == "" || d.ID == c.id)}
		a.list = append(a.list, c)
		kept = callOverhead
	}
	if c.id == "" && d.ID != "" {
		c.id = d.ID
		a.byID[d.ID] = c
		kept += len(d.ID)
	}
	if d.Index != nil && a.byIndex[*d.Index] != c {
		a.byIndex[*d.Index] = c
		kept++
	}
	if c.name == "" {
		c.name = d.Function.Name
		kept += len(c.name)
	}
	if c.extra == nil && isObject(string(d.ExtraContent)) {
		c.extra = d.ExtraContent
		kept += len(c.extra)
	}
	c.arguments.add(string(d.Function.Arguments))
	return kept + len(d.Function.Arguments)
}

// findContinued finds the call that d would continue, and reports whether d's index,
// if it has one, has been seen before.
func (a *callAssembler) findContinued(d callDelta) (c *partialCall, known bool) {
	if len(a.list) == 0 {
		return nil, false
	}
	var indexed *partialCall
	if d.Index != nil {
		indexed = a.byIndex[*d.Index]
	}
	if indexed != nil && indexed.id == d.ID {
		return indexed, true
	}
	return cmp.Or(a.byID[d.ID], indexed, a.list[len(a.list)-1]), d.Index == nil || indexed != nil
}

// isEndedBy reports whether d opens the next call rather than continuing c.
func (c *partialCall) isEndedBy(d callDelta, knownIndex bool) bool {
	named := d.Function.Name != ""
	switch {
	case d.ID != "" && c.id != "" && d.ID != c.id:
		return named || !knownIndex || c.arguments.isObject()
	case !named || c.name == "":
		return false
	}
	return !knownIndex || d.Function.Name != c.name || c.arguments.isObject()
}

func (a *callAssembler) result() []transcript.Call {
	var whole []transcript.Call
	for _, c := range a.list {
		arguments := c.arguments.text.String()
		if strings.TrimSpace(arguments) == "" {
			if c.maybeRepeat || c.name == "" {
				continue
			}
			arguments = "{}"
		}
		whole = append(whole, transcript.Call{ID: c.id, Name: c.name, Arguments: arguments, Opaque: c.extra})
	}
	return whole
}

func isObject(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && json.Valid([]byte(text))
}
