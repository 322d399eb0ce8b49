package transcript

// Moderation records what an agent's moderation did to an entry. On an [End] it is about an answer that was dropped.
type Moderation struct {
	// Masked names the kinds of personal data that were replaced.
	Masked []string `json:"masked,omitempty"`
	// Rule is set if text was blocked. Match is then the listed word, or the service's categories.
	Rule  Rule   `json:"rule,omitempty"`
	Match string `json:"match,omitempty"`
	// Refused means that a request's own text was blocked. The entry keeps the text for operators, and no model is shown it.
	// On an End it means that for all of the turn's requests.
	Refused bool `json:"refused,omitempty"`
	// Unsent means that what was blocked is a file that a tool was to send.
	Unsent bool `json:"unsent,omitempty"`
}

// Rule says why moderation blocked a text. It is also a metric label.
type Rule string

// The rules.
const (
	RuleWords         Rule = "block_words"
	RuleService       Rule = "url"
	RuleServiceFailed Rule = "url_failed" // the service gave no verdict
)

// What a model is shown in the place of a refused request, and of an answer that was dropped or never asked for.
const (
	refusedText = "[The company's content check kept this message from you. The person is told so]"
	blockedText = "(The company's content check stopped this request. I will not take it up again unless the person asks.)"
)

// Blocks reports whether text was blocked. m may be nil.
func (m *Moderation) Blocks() bool { return m != nil && m.Rule != "" }

// IsRefused reports whether e is a request that moderation keeps from models, or the end of a turn that it keeps from them.
func (e Entry) IsRefused() bool { return e.Moderation != nil && e.Moderation.Refused }

// IsRefused reports whether moderation has refused every request of the turn.
func (t Turn) IsRefused() bool {
	for _, e := range t {
		if e.User != nil && !e.IsRefused() {
			return false
		}
	}
	return len(t) > 0 && t[0].IsRefused()
}
