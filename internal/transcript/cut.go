package transcript

// Cut says what ended a model call whose text a person had begun to read.
type Cut string

// The causes of a cut.
const (
	CutByMessage Cut = "message"
	CutByStop    Cut = "stop"
	CutByFailure Cut = "failure" // also a crash, or a limit of the turn
)

// marked returns a text that was cut, with a note to the model where it ends. A text that was not cut is unchanged.
func (c Cut) marked(text string) string {
	switch c {
	case "":
		return text
	case CutByMessage:
		return text + "\n\n(A new message cut me off here. The person has read this much, and the rest of the answer is still due.)"
	case CutByStop:
		return text + "\n\n" + stoppedText
	}
	return text + "\n\n(I was cut off here. The person has read this much.)"
}

// Delivery records that what the model wrote earlier in the turn has been queued for the chat, so that the reply does not repeat it.
type Delivery struct{}

// Undelivered lists the model's answers in this turn since its last [Delivery]: those for the chat, and those for the asker alone.
func (t Turn) Undelivered() (answers, private []*Assistant) {
	for _, e := range t {
		switch {
		case e.Delivery != nil:
			answers, private = nil, nil
		case e.Assistant != nil && e.Privacy == Private:
			private = append(private, e.Assistant)
		case e.Assistant != nil:
			answers = append(answers, e.Assistant)
		}
	}
	return answers, private
}
