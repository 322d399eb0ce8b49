package store

import (
	"time"

	"gatewayd/internal/chat"
)

// QuestionState says what has become of a question.
type QuestionState string

// The states. A question is open while it is Unshown or Shown, and the other states are final.
const (
	QuestionUnshown   QuestionState = "unshown" // its card is posted when the turn begins to wait
	QuestionShown     QuestionState = "shown"
	QuestionAnswered  QuestionState = "answered"
	QuestionExpired   QuestionState = "expired"
	QuestionWithdrawn QuestionState = "withdrawn" // its turn ended first
)

// A Question is what a turn has asked the person whose turn it is. A conversation has at most one.
type Question struct {
	Conversation int64         `json:"-"`
	ID           string        `json:"-"` // random
	CallKey      string        `json:"-"`
	Bot          chat.BotID    `json:"-"`
	Asker        chat.UserID   `json:"-"`
	State        QuestionState `json:"-"`
	Created      time.Time     `json:"-"`
	Expires      time.Time     `json:"-"`
	// Damaged means that the stored question cannot be read in full.
	Damaged bool `json:"-"`

	Text     string   `json:"text"`
	Options  []string `json:"options,omitempty"`
	Multiple bool     `json:"multiple,omitempty"`
	// Unattended means that the person did not just ask for this, so their next message may be about something else.
	Unattended bool          `json:"unattended,omitempty"`
	Language   chat.Language `json:"language,omitempty"`
	Card       chat.Address  `json:"card"`
	// Task is the Markdown that names the task that asks, if a task does.
	Task string `json:"task,omitempty"`
	// Edits counts the times that the card has been replaced.
	Edits int `json:"edits,omitempty"`

	// Chosen holds the options that the person has selected, and Typed what they wrote instead.
	Chosen []string `json:"chosen,omitempty"`
	Typed  string   `json:"typed,omitempty"`
}

// Open reports whether the question has no final state yet.
func (q Question) Open() bool { return q.State == QuestionUnshown || q.State == QuestionShown }

const questionColumns = `conversation, id, call_key, bot, asker, state, created_at, expires_at, body`

func scanQuestion(q *Question) []any {
	return []any{&q.Conversation, &q.ID, &q.CallKey, &q.Bot, &q.Asker, &q.State, (*millis)(&q.Created), (*millis)(&q.Expires), jsonColumn{q}}
}

// SaveQuestion stores a question in the place of its conversation's previous one.
func (tx *Tx) SaveQuestion(q Question) error {
	return tx.exec(`INSERT INTO questions (`+questionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (conversation) DO UPDATE SET id = excluded.id, call_key = excluded.call_key, asker = excluded.asker,
			state = excluded.state, created_at = excluded.created_at, expires_at = excluded.expires_at, body = excluded.body`,
		q.Conversation, q.ID, sanitizeText(q.CallKey), q.Bot, q.Asker, q.State, millis(q.Created), millis(q.Expires), jsonColumn{q})
}

// Question returns the question with this id.
func (q Queries) Question(id string) (Question, error) {
	return queryOne(q, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE id = $1`, sanitizeText(id))
}

// QuestionIn returns a conversation's question. The result has no ID if there is none.
func (q Queries) QuestionIn(conversation int64) (Question, error) {
	return optional(queryOne(q, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE conversation = $1`, conversation))
}

// QuestionsShownTo lists the questions that wait for a person's answer, newest first.
func (q Queries) QuestionsShownTo(bot chat.BotID, person chat.UserID) ([]Question, error) {
	return queryAll(q, scanQuestion, `SELECT `+questionColumns+` FROM questions
		WHERE bot = $1 AND asker = $2 AND state = $3 ORDER BY created_at DESC`, bot, person, QuestionShown)
}

// DeleteQuestion deletes a conversation's question.
func (tx *Tx) DeleteQuestion(conversation int64) error {
	return tx.exec(`DELETE FROM questions WHERE conversation = $1`, conversation)
}

// restartQuestions makes the questions that were asked in the future wait their usual time from now.
func (tx *Tx) restartQuestions() error {
	return tx.exec(`UPDATE questions SET expires_at = expires_at - created_at + $1, created_at = $1
		WHERE conversation IN (SELECT conversation FROM questions WHERE created_at > $1 {skip})`, millis(tx.now))
}
