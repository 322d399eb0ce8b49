package scenarios

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/postgres"
	"gatewayd/test/rig"
)

// A storm is three replicas on one PostgreSQL, and a crowd that keeps writing to them.
type storm struct {
	*scene
	replicas []*scene
	database *postgres.Server
	url      string
	crowd    crowd
	posted   []*feishu.Posted // by question
}

func TestReplicaStorm(t *testing.T) {
	const chats, messagesPerFault = 200, 400
	t.Parallel()
	s := newStorm(t, chats)
	for _, fault := range []func(){s.kill, s.freeze, s.restartInTurn, s.restartDatabase, s.kill} {
		var traffic sync.WaitGroup
		t.Cleanup(traffic.Wait)
		traffic.Go(func() { s.write(messagesPerFault) })
		time.Sleep(time.Second)
		fault()
		traffic.Wait()
	}
	s.awaitAcknowledgements()
	s.allAnsweredOnce(s.crowd, len(s.posted))
	s.answeredInOrder()
	for _, r := range s.replicas {
		r.awaitStatus("/readyz", http.StatusOK)
		r.awaitMetric(0, "gatewayd_turns_active")
		r.awaitMetric(0, "gatewayd_outbox_waiting")
	}
}

func newStorm(t *testing.T, chats int) *storm {
	s := &storm{database: postgres.New(t)}
	s.url = s.database.Database(t)
	s.scene = newScene(t, rig.Options{
		Config: rig.Config{"store.url": s.url, "agents.default.busy_mode": "queue", "bots.main.pacing": false},
		Script: func(r *model.Request) model.Reply {
			reply := helpful(r)
			reply.Delay = time.Duration(100+r.Number%5*100) * time.Millisecond
			return reply
		}})
	// Feishu's last redelivery comes hours later. The emulator's must still outlast a slow recovery of the database.
	clock := feishu.CompressedClock
	clock.Retries = []time.Duration{time.Second, 4 * time.Second, 12 * time.Second, time.Minute}
	s.App.SetClock(clock)
	s.must(s.Start())
	s.replicas, s.crowd = []*scene{s.scene, s.join("key-2"), s.join("key-3")}, s.newCrowd(chats)
	return s
}

// write posts two questions to each chat in turn, so that a chat's messages race each other to different replicas.
func (s *storm) write(count int) {
	first := len(s.posted)
	s.posted = append(s.posted, make([]*feishu.Posted, count)...)
	for i := range s.crowd {
		for n := first + i; n < first+count; n += len(s.crowd) {
			s.posted[n] = s.crowd.chat(n).Say(question(n))
			time.Sleep(15 * time.Millisecond)
		}
	}
}

func (s *storm) kill() {
	victim := s.busiest()
	victim.Kill()
	s.awaitTakeover(time.Now())
	s.must(victim.Start())
}

func (s *storm) freeze() {
	victim := s.busiest()
	s.must(victim.Signal(syscall.SIGSTOP))
	s.awaitTakeover(time.Now())
	s.must(victim.Signal(syscall.SIGCONT))
}

func (s *storm) restartInTurn() {
	for _, r := range s.replicas {
		r.restart()
	}
}

func (s *storm) restartDatabase() {
	s.database.Stop()
	time.Sleep(2 * time.Second)
	s.database.Restart(s.t)
}

// busiest returns a replica that is running several turns, so that its loss leaves some to take over.
func (s *storm) busiest() (victim *scene) {
	if !eventually(patience, func() bool {
		return slices.ContainsFunc(s.replicas, func(r *scene) bool {
			active, _ := r.Metric("gatewayd_turns_active") // none if it cannot say
			victim = r
			return active >= 3
		})
	}) {
		s.t.Fatal("no replica is busy")
	}
	return victim
}

// awaitTakeover waits until every lease that is held now, on a conversation or a reply, is released or has changed hands.
func (s *storm) awaitTakeover(lost time.Time) {
	const leases = `SELECT 'conversation ' || id || ' ' || epoch FROM conversations WHERE owner IS NOT NULL
		UNION ALL SELECT 'reply ' || id || ' ' || epoch FROM outbox WHERE owner IS NOT NULL`
	conn := s.connect()
	for stuck := s.column(conn, leases); len(stuck) > 0 && time.Since(lost) < patience; time.Sleep(100 * time.Millisecond) {
		held := s.column(conn, leases)
		stuck = slices.DeleteFunc(stuck, func(lease string) bool { return !slices.Contains(held, lease) })
	}
	s.inTime(time.Since(lost))
}

// awaitAcknowledgements tells a message that the platform gave up on from one that a replica accepted and then lost.
func (s *storm) awaitAcknowledgements() {
	for n, posted := range s.posted {
		event := posted.Events[0]
		<-event.Settled()
		if !event.Acked() {
			s.t.Fatalf("%s was never acknowledged: %v", question(n), event.Acks())
		}
	}
}

// answeredInOrder checks each chat against the order of commits. The one departure allowed is the
// documented one: of messages that wait together, the one that was written first goes first.
func (s *storm) answeredInOrder() {
	commits := map[string]int{}
	for place, id := range s.column(s.connect(), `SELECT message_id FROM inbox ORDER BY id`) {
		commits[id] = place
	}
	var restored int
	for _, chat := range s.crowd {
		var earlier []int
		for _, match := range regexp.MustCompile(`ANSWER(\d{4})`).FindAllStringSubmatch(botText(chat.Messages()), -1) {
			n, _ := strconv.Atoi(match[1])
			for _, ahead := range earlier {
				switch overtook := commits[s.posted[ahead].ID] > commits[s.posted[n].ID]; {
				case overtook && ahead > n:
					s.fail(chat, "%s overtook %s, which was both written and committed before it", question(ahead), question(n))
				case overtook:
					restored++
				}
			}
			earlier = append(earlier, n)
		}
	}
	s.figure("%d pairs were committed the wrong way round and answered as written", restored)
}

func (s *storm) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), s.url)
	s.must(err)
	s.t.Cleanup(func() { conn.Close(s.t.Context()) })
	return conn
}

func (s *storm) column(conn *pgx.Conn, query string) []string {
	rows, _ := conn.Query(s.t.Context(), query) // CollectRows returns the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	s.must(err)
	return values
}
