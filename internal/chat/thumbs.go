package chat

// Rating is what a person thinks of an answer.
type Rating string

// The ratings. Unrated, the zero value, is no opinion.
const (
	Unrated   Rating = ""
	RatedGood Rating = "good"
	RatedBad  Rating = "bad"
)

// RateAction is the kind of the actions that [Thumbs.Action] returns.
const RateAction = "rate"

// Thumbs identifies an answer that its readers may rate. To an adapter it is opaque ASCII. The zero value is no thumbs.
type Thumbs string

// Action returns the action of a [Press] that gives the answer a rating. With Unrated it withdraws the person's rating.
func (t Thumbs) Action(rating Rating) string {
	return RateAction + ":" + string(t) + ":" + string(rating)
}

// Buttons returns the thumbs as buttons, or nil for no thumbs.
func (t Thumbs) Buttons() []Button {
	if t == "" {
		return nil
	}
	return []Button{{Label: "👍", Action: t.Action(RatedGood)}, {Label: "👎", Action: t.Action(RatedBad)}}
}
