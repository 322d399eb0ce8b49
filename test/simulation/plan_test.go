package simulation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode"

	"gatewayd/internal/chat"
)

// A plan is everything that is chosen about a run before it starts.
type plan struct {
	seed     uint64
	messages []plannedMessage
	faults   []fault
	busyMode string
	outage   outage
	// taskTimeout is zero in a plan that starts no tasks.
	taskTimeout time.Duration
	// shared means that the database outlives the processes, as PostgreSQL does, and that two run at once.
	shared bool
}

// A plannedMessage is one message, and how the model and people will respond to it.
type plannedMessage struct {
	pause       time.Duration // since the previous message
	chat        chat.ChatID
	sender      chat.UserID
	command     string // the whole text, except that /queue and /steer are followed by a request
	redelivered bool   // the platform delivers it again, although it was acknowledged

	long           bool           // a few of these fill the model's window
	thinking       time.Duration  // how long each of the model's answers takes
	rounds         [][]string     // the tools that the model calls first
	taskTools      []string       // the tool that each task calls, if the rounds start tasks
	twoParts       bool           // the answer is sent in two parts
	approvalAction approvalAction // for any approval that the message leads to
}

// An approvalAction is what people do about an approval card.
type approvalAction int

const (
	approve approvalAction = iota
	approveTwice
	deny
	strangerApproves
	approvalActionCount
)

// tagsIn finds the tags in text. A request is tagged Q and its index in the plan, and a reminder R and its call's number.
func tagsIn(text string) (found []string) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, `“”".,:`)
		if len(word) > 1 && (word[0] == 'Q' || word[0] == 'R') && unicode.IsDigit(rune(word[1])) {
			found = append(found, word)
		}
	}
	return found
}

func requestTag(index int) string { return fmt.Sprint("Q", index) }

func (planned plannedMessage) isRequest() bool {
	return planned.command == "" || planned.command == "/queue" || planned.command == "/steer"
}

func (planned plannedMessage) text(n int) string {
	if !planned.isRequest() {
		return planned.command
	}
	text := planned.command + " " + requestTag(n) + " " + secret
	if planned.long {
		text += strings.Repeat(" stock arrived", 150)
	}
	return strings.TrimSpace(text)
}

func randomPlan(seed uint64) plan {
	r := rand.New(rand.NewPCG(seed, 0))
	s := plan{seed: seed, busyMode: pick(r, "interrupt", "interrupt", "queue", "steer"), shared: r.IntN(2) == 0}
	chats := pick(r, []chat.ChatID{"alice"}, []chat.ChatID{"group"}, []chat.ChatID{"alice", "group"})
	wordy := r.IntN(3) == 0
	for range 2 + r.IntN(5) {
		planned := plannedMessage{
			pause: time.Duration(pick(r, 0, 5, 20, 200, 1000, 3000)) * time.Millisecond, chat: pick(r, chats...), sender: "alice",
			redelivered: r.IntN(6) == 0, long: wordy && r.IntN(4) > 0, twoParts: r.IntN(4) == 0,
			thinking: time.Duration(pick(r, 10, 10, 100, 400, 1500)) * time.Millisecond, approvalAction: approvalAction(r.IntN(int(approvalActionCount))),
		}
		if planned.chat == "group" {
			planned.sender = pick[chat.UserID](r, "alice", "bob")
		}
		if len(s.messages) > 0 && r.IntN(3) == 0 {
			planned.command = pick(r, "/stop", "/stop", "/status", "/new", "/undo", "/retry", "/fork", "/compress", "/queue", "/steer")
		}
		for range pick(r, 0, 0, 1, 1, 2) {
			planned.rounds = append(planned.rounds, pick(r, []string{"look"}, []string{"pay"}, []string{"look", "look", "pay"},
				[]string{"deploy"}, []string{"deploy", "pay"}, []string{"schedule"}))
		}
		s.messages = append(s.messages, planned)
	}
	s.faults = randomFaults(r, len(s.messages))
	s.outage = randomOutage(r)
	return s
}

// statementsPerPoint is about how many statements a run has for each of its points.
const statementsPerPoint = 3

// randomFaults returns one to four faults. Half of them closely follow the one before, because the rare paths are in recovery.
func randomFaults(r *rand.Rand, messages int) []fault {
	var faults []fault
	point := 0
	for {
		point += 1 + r.IntN(pick(r, 4, 8*messages))
		f := fault{kind: pick(r, pointFaults...), at: point}
		if r.IntN(5) == 0 {
			f = fault{kind: faultKind{effect: rollback}, at: point*statementsPerPoint - r.IntN(statementsPerPoint)}
		}
		faults = append(faults, f)
		if len(faults) == 4 || r.IntN(4) == 0 {
			return faults
		}
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// fixedPlan is one conversation that uses every feature once.
func fixedPlan() plan {
	s := plan{busyMode: "interrupt", messages: []plannedMessage{
		{long: true, thinking: time.Second, redelivered: true},
		{pause: 100 * time.Millisecond, long: true, rounds: [][]string{{"look", "deploy", "schedule"}}, twoParts: true},
		{pause: 2 * time.Second, long: true, thinking: time.Minute},
		{pause: 1500 * time.Millisecond, command: "/stop"},
	}}
	for i := range s.messages {
		s.messages[i].chat, s.messages[i].sender = "alice", "alice"
	}
	return s
}
