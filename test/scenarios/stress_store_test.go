//go:build stress

package scenarios

import (
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/postgres"
	"gatewayd/test/rig"
)

// After one entry of a transcript is damaged, the person must hear something, and /new must help.
func TestStressDamagedEntryBricksNoConversation(t *testing.T) {
	s := start(t, rig.Options{})
	s.ask(1)
	s.must(s.Stop(patience))
	stressSQL(s, `UPDATE entries SET body = substr(body, 1, 20) WHERE id = 2`)
	s.must(s.Start())
	s.dm.Say(question(2))
	time.Sleep(time.Second)
	stop := s.dm.Say("/stop")
	<-stop.Events[0].Settled() // a question of the same millisecond could overtake the /stop, and be stopped by it
	s.dm.Say("/new")
	s.dm.Say(question(3))
	answered := s.dm.Wait(2*patience, shows(answer(3)))
	s.figure("ready=%v, /stop acknowledged=%v, crashes=%s", stressReady(s), stop.Events[0].Acked(), stressSQL(s, `SELECT crashes FROM conversations`))
	if !answered {
		s.fail(s.dm, "neither a question, /stop nor /new gets an answer")
	}
}

// One damaged reply must not stop the replies to everyone else, least of all while /readyz says 200.
func TestStressDamagedReplyStopsNoOtherChat(t *testing.T) {
	s := start(t, rig.Options{})
	fault := s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Carrying: answer(1)})
	s.App.Direct("bob").Say(question(1))
	eventually(patience, func() bool { return fault.Hits() > 0 })
	s.Kill()
	stressSQL(s, `UPDATE outbox SET parts = substr(parts, 1, 20)`)
	s.must(s.Start())
	time.Sleep(2 * time.Second)
	s.dm.Say(question(2))
	if !s.dm.Wait(patience, shows(answer(2))) {
		s.fail(s.dm, "Bob's damaged reply keeps Alice from her answer; ready=%v", stressReady(s))
	}
}

// A turn that takes the process down three times, as by running out of memory, is set aside.
// Those that only ran beside it must still be answered.
func TestStressCrashesSetOnlyTheirCauseAside(t *testing.T) {
	const bystanders = 20
	g, fatal := newGate(), make(chan struct{}, 100)
	s := start(t, rig.Options{Script: func(r *model.Request) model.Reply {
		if asks(r, 2) {
			fatal <- struct{}{}
			<-r.Context().Done()
		}
		g.hold(r)
		return helpful(r)
	}})
	chats := stressPeople(s, bystanders)
	for _, chat := range chats {
		chat.Say(question(1))
	}
	eventually(patience, func() bool { return len(s.Model.Requests()) == bystanders })
	s.dm.Say(question(2))
	crashes := 0
	crash := func() bool {
		select {
		case <-fatal:
			time.Sleep(300 * time.Millisecond)
			s.killAndRestart()
			crashes++
			if crashes == 3 {
				g.open()
			}
		default:
		}
		return !slices.ContainsFunc(append(chats, s.dm), func(c *feishu.Chat) bool { return len(fromBot(c)) == 0 })
	}
	if !eventually(patience, crash) { // a gateway may resume them one at a time
		g.open()
		eventually(2*patience, crash)
	}
	lost := slices.DeleteFunc(chats, func(c *feishu.Chat) bool { return answered(c, 1) })
	s.figure("after %d crashes, %d of %d bystanders got no answer", crashes, len(lost), bystanders)
	if len(lost) > 0 {
		s.fail(lost[0], "one person's turn cost %d others their answers", len(lost))
	}
}

// An answer that the model has finished, and that was paid for, must outlast a few seconds in which nothing can be committed.
func TestStressFinishedAnswersOutlastABusyStore(t *testing.T) {
	const people = 20
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1)})
	chats := stressPeople(s, people)
	for _, chat := range chats {
		chat.Say(question(1))
	}
	eventually(patience, func() bool { return len(s.Model.Requests()) == people })
	time.Sleep(3 * time.Second) // until the previews are at rest
	lock := exec.Command(needs.Program(t, "sqlite3"), filepath.Join(s.Dir, "gatewayd.db"),
		".timeout 5000", "BEGIN IMMEDIATE", ".shell sleep 4.5", "COMMIT")
	s.must(lock.Start())
	time.Sleep(300 * time.Millisecond)
	g.open()
	s.must(lock.Wait())
	for _, chat := range chats {
		s.await(chat, 1, patience)
	}
	calls, counted := len(s.Model.Requests()), stressSQL(s, "SELECT sum(requests) FROM usage")
	s.figure("%d model calls for %d questions, of which the usage records have %s", calls, people, counted)
	if calls > people || counted != fmt.Sprint(calls) {
		t.Errorf("%d finished answers were thrown away and asked for again; usage and budgets know of %s calls of %d", calls-people, counted, calls)
	}
}

// With fewer connections to PostgreSQL than it would like, the gateway must share those that it has.
func TestStressFewPostgresConnections(t *testing.T) {
	const people, connections = 100, 6
	asSuperuser := databases.Database(t)
	own, err := url.Parse(asSuperuser)
	if err != nil {
		t.Fatal(err)
	}
	database := own.Path[1:]
	role := "limited_" + database
	own.User = url.UserPassword(role, "secret")
	postgres.Exec(t, asSuperuser, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'secret' CONNECTION LIMIT %d;
		ALTER DATABASE %s OWNER TO %[1]s`, role, connections, database))
	s := start(t, rig.Options{Config: rig.Config{"store.url": own.String(), "bots.main.pacing": false}})
	chats := stressPeople(s, people)
	var events []*feishu.Event
	for _, chat := range chats {
		events = append(events, chat.Say(question(1)).Events[0])
	}
	refused, givenUp := 0, 0
	for _, event := range events {
		<-event.Settled()
		if len(event.Acks()) > 1 {
			refused++
		}
		if !event.Acked() {
			givenUp++
		}
	}
	eventually(patience/2, func() bool { return !slices.ContainsFunc(chats, func(c *feishu.Chat) bool { return !answered(c, 1) }) })
	silent := slices.DeleteFunc(chats, func(c *feishu.Chat) bool { return answered(c, 1) })
	s.figure("%d of %d events were refused at first and %d every time; %d people have no answer; ready=%v", refused, people, givenUp, len(silent), stressReady(s))
	if refused > people/10 {
		t.Errorf("%d of %d messages were refused while %d connections worked", refused, people, connections)
	}
}

// A clock that was ahead and is set right must not keep a chat silent for the difference.
// The row is given the times that such a clock would have written.
func TestStressClockSetBackHoldsNoReply(t *testing.T) {
	s := start(t, rig.Options{})
	fault := s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Carrying: answer(1), Times: 4})
	s.dm.Say(question(1))
	eventually(patience, func() bool { return fault.Hits() == 4 })
	time.Sleep(300 * time.Millisecond)
	s.Kill()
	stressSQL(s, `UPDATE outbox SET due_at = due_at + 7200000, created_at = created_at + 7200000, unsure_since = unsure_since + 7200000`)
	s.must(s.Start())
	s.dm.Say(question(2))
	if !s.dm.Wait(patience, shows(answer(2))) {
		s.fail(s.dm, "no pause between attempts is over a minute, but the chat waits for two hours; ready=%v", stressReady(s))
	}
}
