package api

import (
	"cmp"
	"strings"
	"time"

	"gatewayd/internal/markdown"
	"gatewayd/internal/transcript"
)

// A turnItem is one row of a turn as the console shows it. A tool call is one item, although it has several entries.
type turnItem struct {
	ID             transcript.ID    `json:"id"`
	Kind           string           `json:"kind"`
	At             time.Time        `json:"at"`
	Took           int64            `json:"took_ms,omitempty"`
	Text           string           `json:"text,omitempty"`
	HTML           string           `json:"html,omitempty"`
	Sender         string           `json:"sender,omitempty"`
	SenderName     string           `json:"sender_name,omitempty"`
	Speaker        string           `json:"speaker,omitempty"`
	Context        string           `json:"context,omitempty"`
	Files          []string         `json:"files,omitempty"`
	Reasoning      string           `json:"reasoning,omitempty"`
	Model          string           `json:"model,omitempty"`
	Usage          transcript.Usage `json:"usage,omitzero"`
	Tool           string           `json:"tool,omitempty"`
	Arguments      string           `json:"arguments,omitempty"`
	Erased         bool             `json:"erased,omitempty"`
	Status         string           `json:"status,omitempty"`
	ApprovedBy     string           `json:"approved_by,omitempty"`
	ApprovedByName string           `json:"approved_by_name,omitempty"`
	Verdict        verdict          `json:"verdict,omitzero"`
	Entry          transcript.ID    `json:"entry,omitempty"`
}

type verdict struct {
	Detector string `json:"detector,omitempty"`
	Note     string `json:"note,omitempty"`
	Halt     bool   `json:"halt,omitempty"`
}

// itemsOf returns a turn's items. Unless the turn is open, a call without a result will never get one.
func itemsOf(entries transcript.Turn, open bool) []turnItem {
	pending, started := "not_run", "interrupted"
	if open {
		pending, started = "pending", "started"
	}
	items := []turnItem{}
	calls := map[string]int{} // the index in items of the latest call with each id
	call := func(id string) *turnItem {
		if at, ok := calls[id]; ok {
			return &items[at]
		}
		return &turnItem{}
	}
	for _, e := range entries {
		if i := itemOf(e); i.Kind != "" {
			items = append(items, i)
		}
		switch {
		case e.Assistant != nil:
			for _, c := range e.Assistant.Calls {
				calls[c.ID] = len(items)
				items = append(items, turnItem{
					ID: e.ID, Kind: "tool", At: e.At, Tool: c.Name, Arguments: c.Arguments, Status: pending, Erased: e.Assistant.Erased,
				})
			}
		case e.Intent != nil:
			i := call(e.Intent.CallID)
			i.Status = started
			i.ApprovedBy = e.Intent.ApprovedBy
			i.At = e.At
		case e.Wait != nil && open:
			call(e.Wait.CallID).Status = "waiting"
		case e.Result != nil:
			i := call(e.Result.CallID)
			i.ID = e.ID
			i.Took = e.Took.Milliseconds()
			i.Text = e.Result.Text
			i.Files = e.Result.Sent
			i.Status = statusOf(e.Result)
		case e.Review != nil:
			for _, v := range e.Review.Verdicts {
				call(v.CallID).Verdict = verdict{Detector: v.Detector, Note: v.Note, Halt: v.Halt}
			}
		}
	}
	return items
}

func statusOf(r *transcript.Result) string {
	switch {
	case r.Denied:
		return "denied"
	case r.Blocked:
		return "blocked"
	case r.Failed:
		return "failed"
	}
	return "ok"
}

// itemOf returns the item for an entry. Its Kind is empty if the entry is not shown as an item of its own.
func itemOf(e transcript.Entry) turnItem {
	i := turnItem{ID: e.ID, At: e.At, Took: e.Took.Milliseconds()}
	switch {
	case e.User != nil:
		i.Kind = "user"
		i.Text = e.User.Text
		i.Sender = e.User.Sender
		i.Speaker = e.User.Speaker
		i.Context = e.User.Context
		if e.User.Compress {
			i.Text = "/compress " + i.Text
		}
		for _, file := range e.User.Attachments {
			i.Files = append(i.Files, file.Path)
		}
	case e.Assistant != nil:
		a := e.Assistant
		i.Kind = "assistant"
		i.Text = a.Text
		i.HTML = markdown.HTML(a.Text)
		i.Reasoning = a.Reasoning.Text
		i.Model = modelOf(a.Origin)
		i.Usage = a.Usage
		i.Erased = a.Erased
		if a.Incomplete {
			i.Status = "incomplete"
		}
	case e.Advice != nil:
		a := e.Advice
		i.Kind = "advice"
		i.Text = cmp.Or(a.Text, a.Failure)
		i.HTML = markdown.HTML(a.Text)
		i.Model = a.Model
		i.Usage = a.Usage
		if a.Failure != "" {
			i.Status = "failed"
		}
	case e.Caption != nil:
		i.Kind = "caption"
		i.Text = e.Caption.Text
		i.Usage = e.Caption.Usage
		i.Files = []string{e.Caption.Path}
	case e.Summary != nil:
		i.Kind = "summary"
		i.Text = e.Summary.Text
		i.HTML = markdown.HTML(e.Summary.Text)
		i.Usage = e.Summary.Usage
		i.Entry = e.Summary.Through
	case e.Shrink != nil:
		i.Kind = "shrink"
		i.Entry = e.Shrink.Through
	case e.Clip != nil:
		i.Kind = "clip"
		i.Entry = e.Clip.Of
	case e.SummaryFailure != nil:
		i.Kind = "setback"
		i.Text = e.SummaryFailure.Cause
		i.Usage = e.SummaryFailure.Usage
	case e.Omit != nil:
		i.Kind = "omit"
		i.Entry = e.Omit.To
	case e.Jump != nil:
		i.Kind = "jump"
		i.Text = e.Jump.Reason
		i.Entry = e.Jump.To
	}
	return i
}

// modelOf returns the provider's name for a model, which follows the host in an origin.
func modelOf(origin string) string {
	_, name, _ := strings.Cut(origin, "/")
	return name
}
