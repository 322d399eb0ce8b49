package simulation

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"gatewayd/internal/chat"
)

// redeliverAfter is how long the platform waits for an acknowledgement.
const redeliverAfter = time.Second

func messageID(index int) chat.MessageID { return chat.MessageID(fmt.Sprint("m", index)) }

// send delivers the plan's nth message, as the platform would.
func (w *world) send(n int) {
	planned := w.plan.messages[n]
	m := chat.Message{
		ID: messageID(n), Chat: planned.chat, Direct: planned.chat != "group", Mentioned: true,
		Sender: chat.Person{ID: planned.sender}, Created: time.Now(), Text: planned.text(n),
	}
	accept := func(sink chat.Sink) error { return sink.Accept(context.Background(), m) }
	w.logAndChange(nil, fmt.Sprintf("%s writes %s in %s: %.20s", planned.sender, m.ID, planned.chat, m.Text), func() { w.sent[n] = m.Created })
	w.spawn(func() {
		if w.deliver(string(m.ID), accept) {
			w.logAndChange(nil, string(m.ID)+" is acknowledged", func() { w.acked[n] = time.Now() })
		}
		if planned.redelivered {
			w.deliver(string(m.ID), accept)
		}
	})
}

var cardArguments = regexp.MustCompile(`"for": "Q(\d+)",\s+"call": "(\w+)"`)

// answerCard presses the buttons of an approval or a question as the plan says.
func (w *world) answerCard(part chat.Part, card chat.Card) {
	if found := questionPattern.FindStringSubmatch(card.Text); found != nil {
		w.answerQuestion(part, card, found[1], found[2])
		return
	}
	var n int
	found := cardArguments.FindStringSubmatch(card.Text)
	if _, err := fmt.Sscan(found[1], &n); err != nil {
		panic(err)
	}
	press := func(person chat.UserID, button int) {
		time.Sleep(100 * time.Millisecond)
		w.logAndChange(nil, fmt.Sprint(person, " presses ", card.Buttons[button].Label), func() {
			if person == "alice" && button == 0 {
				w.approved[found[2]] = true
			}
		})
		w.deliverPress(part, card.Buttons[button], person)
	}
	switch w.plan.messages[n].approvalAction {
	case approveTwice:
		w.spawn(func() { press("alice", 0) })
		press("alice", 0)
	case deny:
		press("alice", 1)
	case strangerApproves:
		press("bob", 0)
	default:
		press("alice", 0)
	}
}

func (w *world) deliverPress(card chat.Part, button chat.Button, person chat.UserID) {
	w.deliver("a press", func(sink chat.Sink) error {
		_, err := sink.Press(context.Background(), chat.Press{
			Action: button.Action, Person: chat.Person{ID: person}, Chat: card.To.Chat, Message: chat.MessageID(card.Key),
		})
		return err
	})
}

// deliver gives an event to a random connected process, again and again until one acknowledges it in time.
func (w *world) deliver(what string, handle func(chat.Sink) error) (acknowledged bool) {
	for !w.exceededLimits() {
		ack := make(chan struct{})
		if p, sink := w.anyConnected(); p != nil {
			w.spawn(func() {
				if p.awaitRunning() == nil && handle(sink) == nil {
					_ = p.call("acknowledge "+what, func() { close(ack) })
				}
			})
		}
		select {
		case <-ack:
			return true
		case <-time.After(redeliverAfter):
			w.count("redelivery")
		}
	}
	return false
}

func (w *world) anyConnected() (*process, chat.Sink) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var connected []*process
	for _, p := range w.processes {
		if p.sink != nil && !p.dead {
			connected = append(connected, p)
		}
	}
	if connected == nil {
		return nil, nil
	}
	p := pick(w.random, connected...)
	return p, p.sink
}
