package assistant

import "time"

// Job is a request that the gateway makes on a person's behalf whenever it falls due.
type Job struct {
	ID int64
	// Owner is who created the job, and where. Their rights are looked up at each run, so Admin is not stored.
	Owner  Caller
	Thread string
	// ReplyTo is the id of the message that the job's runs reply to, which puts them in the right topic.
	ReplyTo string

	// AnswersInChat means that a run answers in the job's group even with what it has read with the owner's own rights.
	AnswersInChat bool

	Prompt    string
	Timetable Timetable
	// Next is the time of the next run. It is zero while the job is paused, and once its last run has begun.
	Next     time.Time
	Paused   PauseReason
	Failures int // in a row
	// Damaged means that the stored job cannot be read in full. Its Timetable is then empty.
	Damaged bool
}

// PauseReason says why a job does not run. It is empty for one that does.
type PauseReason string

// The reasons for a pause.
const (
	PausedOnRequest PauseReason = "on_request"
	PausedFailing   PauseReason = "failing"
	PausedNoAccess  PauseReason = "no_access" // its owner may no longer talk to the bot there
	PausedNoTool    PauseReason = "no_tool"   // the chat's agent no longer has the schedule tool
	PausedDamaged   PauseReason = "damaged"
)

// Change is something that a person does to a job.
type Change string

// The changes that a person can make. Each is idempotent.
const (
	PauseJob  Change = "pause"
	ResumeJob Change = "resume"
	RemoveJob Change = "remove"
)
