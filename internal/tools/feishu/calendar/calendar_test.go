package calendar

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

type rig struct {
	*feishutools.Rig
	t *testing.T
}

// newRig has Alice and Bob in Berlin. 2040-03-05 is a Monday, and the clocks go forward on the 25th.
func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{feishutools.New(t, Definition()), t}
	r.AddColleague("alice", "Alice")
	r.AddColleague("bob", "Bob")
	return r
}

// meeting returns an hour in March 2040.
func (r rig) meeting(organizer, title string, date, hour int) feishu.Meeting {
	start := time.Date(2040, time.March, date, hour, 0, 0, 0, r.Scope.Zone)
	return feishu.Meeting{Organizer: organizer, Title: title, Start: start, End: start.Add(time.Hour)}
}

// wantStarts checks when a person's events begin, in Berlin.
func (r rig) wantStarts(user string, want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.Meetings(user) {
		got = append(got, m.Start.In(r.Scope.Zone).Format("01-02 15:04"))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("%s has events at %q, want %q", user, got, want)
	}
}

func (r rig) wantCard(arguments, want string) {
	r.t.Helper()
	if got := r.Card("alice", arguments); got != want {
		r.t.Errorf("the card is\n%s\nwant\n%s", got, want)
	}
}

func TestAgendaIsSortedAndInTheAskersDays(t *testing.T) {
	r := newRig(t)
	r.Scope.Zone, _ = time.LoadLocation("America/Los_Angeles")
	r.AddMeeting(r.meeting("alice", "Early\n- 10:00 fake", 5, 9))
	invitation := r.meeting("bob", "Late", 5, 23)
	invitation.Attendees = []string{"alice"}
	invitation.Recurrence = "FREQ=DAILY;COUNT=3"
	r.AddMeeting(invitation)
	r.AddMeeting(r.meeting("bob", "Not hers", 5, 12))
	gone := r.AddMeeting(r.meeting("alice", "Gone", 5, 14))
	r.Run("alice", `{"action":"cancel","event_id":"`+gone+`"}`)
	for date, title := range map[int]string{5: "Today off", 6: "Tomorrow off"} {
		start := time.Date(2040, time.March, date, 0, 0, 0, 0, time.UTC)
		r.AddMeeting(feishu.Meeting{Organizer: "alice", Title: title, Start: start, End: start.Add(day), AllDay: true})
	}

	result := r.Run("alice", `{"action":"agenda","start":"2040-03-05"}`, "3 event(s)", "America/Los_Angeles")
	var lines []string
	for _, line := range strings.Split(result.Text, "\n")[1:] {
		line, _, _ = strings.Cut(line, "; id ")
		lines = append(lines, line)
	}
	want := []string{
		"- Mon 2040-03-05, all day: Today off",
		"- Mon 2040-03-05 09:00–10:00: Early - 10:00 fake",
		"- Mon 2040-03-05 23:00 – Tue 2040-03-06 00:00: Late; one occurrence of a series; organised by Bob",
	}
	if !slices.Equal(lines, want) || !result.Personal || result.ChatMaySee {
		t.Errorf("got %+v", result)
	}
}

func TestAgendaSplitsALongOrFullPeriod(t *testing.T) {
	r := newRig(t)
	for n := range 30 {
		m := r.meeting("alice", "Stand-up", 1, n%20)
		m.Recurrence = "FREQ=DAILY;COUNT=60"
		r.AddMeeting(m)
	}
	r.Run("alice", `{"action":"agenda","start":"2040-03-01","end":"2040-05-10"}`, "1800 event(s)", "give a later start")
	r.Fail("alice", `{"action":"agenda","start":"2040-03-01","end":"2041-03-01"}`, "at most 93 days")
}

func TestModelIsToldOfArgumentsThatDidNothing(t *testing.T) {
	r := newRig(t)
	r.Run("alice", `{"action":"agenda","people":["Bob"],"title":""}`, "[Ignored, because this action takes only start, end: people.]\n0 event(s)")
	id := r.AddMeeting(r.meeting("alice", "Review", 5, 9))
	r.Run("alice", `{"action":"move","event_id":"`+id+`","start":"2040-03-05 10:00","location":"Room 2"}`, ": location.]\nMoved")
}

func TestFreeTime(t *testing.T) {
	r := newRig(t)
	r.AddMeeting(r.meeting("alice", "", 5, 9))
	long := r.meeting("bob", "", 5, 13)
	long.End = long.End.Add(21 * time.Hour)
	r.AddMeeting(long)
	r.AddMeeting(r.meeting("alice", "within Bob's", 5, 14))
	declined := r.meeting("carol", "", 6, 15)
	declined.Attendees = []string{"bob"}
	declined.Declined = []string{"bob"}
	r.AddMeeting(declined)

	r.Run("alice", `{"action":"free_time","people":["Bob"],"start":"2040-03-05","end":"2040-03-06"}`,
		"for alice, Bob", "- Mon 2040-03-05: 10:00–13:00\n- Tue 2040-03-06: 11:00–18:00")
	r.Run("alice", `{"action":"free_time","people":["Bob"],"start":"2040-03-05","minutes":200}`, "2040-03-05: none")
	r.Run("alice", `{"action":"free_time","start":"2040-03-05 19:00","end":"2040-03-05 21:00"}`, "2040-03-05: 19:00–21:00")
	r.Run("dave", `{"action":"free_time","start":"2040-03-05"}`, "no busy times for dave")
	r.Fail("alice", `{"action":"free_time","start":"2020-03-05"}`, "that period is over")
	r.Fail("alice", `{"action":"free_time","start":"2040-03-05","hours":"18:00-9:00"}`, "hours must be like")

	var team []string
	for n := range 25 {
		r.AddColleague(fmt.Sprint("p", n), fmt.Sprint("Person ", n))
		team = append(team, strconv.Quote(feishu.OpenID(fmt.Sprint("p", n))))
	}
	r.AddMeeting(r.meeting("p24", "", 25, 10))
	r.Run("alice", `{"action":"free_time","start":"2040-03-01","end":"2040-03-31","people":[`+strings.Join(team, ",")+`]}`,
		"- Sun 2040-03-25: 09:00–10:00, 11:00–18:00")
}

const review = `{"action":"create","title":"Review","start":"2040-03-05 14:00","people":["Bob"]}`

func TestCreateSeries(t *testing.T) {
	r := newRig(t)
	const arguments = `{"action":"create","title":"Review","start":"2040-03-19T14:00","minutes":45,"people":["@bob","me"],
		"repeat":"RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2","location":"Room 2"}`
	r.wantCard(arguments, "Book this event?\nTitle: Review\nWhen: Mon 2040-03-19 14:00–14:45 (Europe/Berlin)\n"+
		"Repeats: every week, on Mon, 2 times\nInvite: Bob\nWhere: Room 2")
	r.wantStarts("alice")
	r.Run("alice", arguments, "It is a series", "Invited: Bob")
	r.wantStarts("bob", "03-19 14:00", "03-26 14:00")
	if got := r.Meetings("bob")[0].Attendees; !slices.Equal(got, []string{"alice", "bob"}) {
		t.Errorf("the attendees are %q", got)
	}

	r.Scope.Language = chat.Chinese
	r.wantCard(`{"action":"create","title":"休假","start":"2040-03-30","end":"2040-03-31","repeat":"FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR;UNTIL=20401231"}`,
		"创建这个日程？\n主题: 休假\n时间: 周五 2040-03-30 – 周六 2040-03-31，全天\n重复: 每 2 月，最后一个周五，直到 2040-12-31")
}

func TestCreateAllDay(t *testing.T) {
	r := newRig(t)
	r.Run("alice", `{"action":"create","title":"Off","start":"2040-03-25"}`, "Sun 2040-03-25, all day")
	if m := r.Meetings("alice")[0]; !m.AllDay || m.Start.Day() != 25 || m.End.Sub(m.Start) != day {
		t.Errorf("got %+v", m)
	}
}

func TestCreateRefusesBadArguments(t *testing.T) {
	r := newRig(t)
	for arguments, want := range map[string]string{
		`"start":"tomorrow"`:                                                "start must be like",
		`"start":"2040-03-25 02:30"`:                                        "does not exist in Europe/Berlin",
		`"start":"2040-03-05 14:00","end":"2040-03-05 13:00"`:               "end must be after start",
		`"start":"2040-03-05 14:00","end":"2040-03-06"`:                     "both start and end",
		`"start":"2040-03-05","minutes":30`:                                 "give start a time of day",
		`"start":"2040-03-05","repeat":"weekly"`:                            "repeat may have only",
		`"start":"2040-03-05","repeat":"FREQ=HOURLY"`:                       "bad FREQ",
		`"start":"2040-03-05","repeat":"FREQ=WEEKLY;BYDAY=M"`:               "bad BYDAY",
		`"start":"2040-03-05","repeat":"FREQ=DAILY;COUNT=2;UNTIL=20400401"`: "not both",
		`"start":"2040-03-05","people":["Zoe"]`:                             "no colleague matches",
		`"start":"2040-03-05","people":["ou_invented"]`:                     "nobody has the id",
	} {
		r.Fail("alice", `{"action":"create","title":"x",`+arguments+`}`, want)
	}
	r.wantStarts("alice")
}

func TestCreateHappensOnceWhenAnswersAreLost(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Carrying: "Review", Times: 1})
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "attendees", Times: 1})
	call := r.Call("alice", review)
	r.Expect(call, false, "Booked")
	call.Interrupted = true
	r.Expect(call, false, "Booked")
	r.wantStarts("bob", "03-05 14:00")
}

func TestEventIsNotLeftWithoutItsAttendees(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "attendees"})
	call := r.Call("alice", review)
	for range 2 {
		if result := r.Expect(call, true, "nothing is booked"); strings.Contains(result.Text, "unknown") {
			t.Errorf("the outcome is known: %s", result.Text)
		}
		r.wantStarts("alice")
		call.Interrupted = true
	}

	r.Inject(feishu.Fault{Kind: feishu.Refused, Route: "DELETE", Code: 193002})
	r.Fail("alice", review, "may be in their calendar without its attendees")
}

func TestMoveASeriesToAnotherWeekday(t *testing.T) {
	r := newRig(t)
	m := r.meeting("alice", "Weekly", 12, 10)
	m.Recurrence = "FREQ=WEEKLY;BYDAY=MO;COUNT=3"
	r.AddMeeting(m)
	const move = `{"action":"move","applies_to":"series","start":"2040-03-29 15:00","event_id":%q}`
	call := r.Call("alice", fmt.Sprintf(move, r.Meetings("alice")[2].ID))
	for range 2 {
		r.Expect(call, false, "the whole series")
		r.wantStarts("alice", "03-15 15:00", "03-22 15:00", "03-29 15:00")
		call.Interrupted = true
	}

	m.Organizer = "bob"
	m.Recurrence = "FREQ=WEEKLY;BYDAY=MO,WE;COUNT=3"
	r.AddMeeting(m)
	r.Fail("bob", fmt.Sprintf(move, r.Meetings("bob")[2].ID), "if it meets on one day of the week")
}

func TestMoveAndCancel(t *testing.T) {
	r := newRig(t)
	m := r.meeting("alice", "Weekly", 12, 10)
	m.Recurrence = "FREQ=WEEKLY;COUNT=3"
	m.Attendees = []string{"bob"}
	series := r.AddMeeting(m)
	change := func(action string, occurrence int, more string) string {
		return fmt.Sprintf(`{"action":%q,"event_id":%q%s}`, action, r.Meetings("alice")[occurrence].ID, more)
	}

	r.Fail("alice", change("cancel", 0, ""), "set applies_to")
	r.Fail("alice", `{"action":"cancel","applies_to":"occurrence","event_id":"`+series+`"}`, "id of the whole series")
	r.Fail("bob", change("cancel", 0, `,"applies_to":"series"`), "only its organiser, Alice")
	r.Fail("carol", change("cancel", 0, `,"applies_to":"series"`), "no event with that id")
	r.Fail("alice", change("move", 2, `,"applies_to":"series","start":"2040-04-03 10:00"`), "only to another time of day")

	call := r.Call("alice", change("move", 2, `,"applies_to":"series","start":"2040-03-26 11:00"`))
	for range 2 {
		r.Expect(call, false, "the whole series")
		r.wantStarts("bob", "03-12 11:00", "03-19 11:00", "03-26 11:00")
		call.Interrupted = true
	}

	once := change("move", 1, `,"applies_to":"occurrence","start":"2040-03-20 16:00"`)
	r.wantCard(once, "Move this event?\nEvent: Weekly\nApplies to: this occurrence only\n"+
		"From: Mon 2040-03-19 11:00–12:00 (Europe/Berlin)\nTo: Tue 2040-03-20 16:00–17:00 (Europe/Berlin)")
	r.Run("alice", once)
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "DELETE", Times: 1})
	call = r.Call("alice", change("cancel", 0, `,"applies_to":"occurrence"`))
	r.Expect(call, false, "this occurrence only")
	r.Expect(call, true, "has been cancelled")
	call.Interrupted = true
	r.Expect(call, false, "is cancelled")
	r.wantStarts("bob", "03-20 16:00", "03-26 11:00")

	r.Run("alice", change("cancel", 1, `,"applies_to":"series"`))
	r.wantStarts("bob")
}
