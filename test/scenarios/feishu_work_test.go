package scenarios

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

const bookReview = `{"action":"create","title":"Review","start":"2040-03-05 14:00","people":["Bob"]}`

// confirm waits for a card that shows each of the words and no id, and confirms it as Alice.
func (o toolRequest) confirm(words ...string) toolRequest {
	o.s.t.Helper()
	card := o.card("Confirm")
	lacks := func(word string) bool { return !strings.Contains(strings.ReplaceAll(card.Text, `\`, ""), word) }
	if slices.ContainsFunc(words, lacks) || !lacks("ou_") || !lacks("{") {
		o.s.t.Errorf("the card should show %q, and no id or JSON:\n%s", words, card.Text)
	}
	card.click("alice", "Confirm", "")
	return o
}

func TestBookMoveAndCancelAMeeting(t *testing.T) {
	s := startWithWorkTools(t, nil)
	s.command("/timezone Asia/Tokyo").showing("Asia/Tokyo")
	request := s.order(s.dm, "alice", "feishu_calendar", bookReview)
	request.consentAs("alice")
	request.card("Cancel").click("alice", "Cancel", "")
	request.result("Not run")

	s.order(s.dm, "alice", "feishu_calendar", bookReview).confirm("Review", "Mon 2040-03-05 14:00–14:30 (Asia/Tokyo)", "Bob").result("Booked")
	booked := s.Feishu.Meetings("bob")
	if len(booked) != 1 || !booked[0].Start.Equal(time.Date(2040, time.March, 5, 5, 0, 0, 0, time.UTC)) || booked[0].Organizer != "alice" {
		t.Fatalf("Bob has %+v", booked)
	}

	request = s.order(s.dm, "alice", "feishu_calendar", `{"action":"free_time","start":"2040-03-05","people":["Bob"]}`)
	request.consentAs("alice")
	request.result("09:00–14:00, 14:30–18:00")

	request = s.order(s.dm, "alice", "feishu_calendar", `{"action":"move","start":"2040-03-06 10:00","event_id":"`+booked[0].ID+`"}`)
	request.consentAs("alice")
	request.confirm("Review", "Tue 2040-03-06 10:00–10:30").result("Moved")
	s.order(s.dm, "alice", "feishu_calendar", `{"action":"agenda","start":"2040-03-06"}`).result("10:00–10:30: Review")
	s.order(s.dm, "alice", "feishu_calendar", `{"action":"cancel","event_id":"`+booked[0].ID+`"}`).confirm("Review").result("Cancelled")
	if left := s.Feishu.Meetings("bob"); len(left) > 0 {
		t.Errorf("Bob still has %+v", left)
	}
}

func TestGiveATaskToOneOfTwoNamesakes(t *testing.T) {
	s := startWithWorkTools(t, nil)
	for user, department := range map[string]string{"wei1": "od-Sales", "wei2": "od-Legal"} {
		s.Feishu.AddColleague(user, "张伟")
		s.Feishu.AddToDepartment(user, department)
	}
	request := s.order(s.dm, "alice", "feishu_tasks", `{"action":"create","title":"Contract","people":["张伟"]}`)
	request.consentAs("alice")
	request.result("Ask the person which one", "张伟, Legal ("+feishu.OpenID("wei2")+")")
	s.order(s.dm, "alice", "feishu_people", `{"action":"find","name":"张"}`).result("Sales", "Legal")

	s.order(s.dm, "alice", "feishu_tasks", `{"action":"create","title":"Contract","due":"2040-03-05"}`).
		confirm("Contract", "Mon 2040-03-05").result("Created")
	id := s.Feishu.Tasks()[0].ID
	request = s.order(s.dm, "alice", "feishu_tasks", `{"action":"assign","people":["`+feishu.OpenID("wei2")+`"],"task_id":"`+id+`"}`)
	request.consentAs("alice")
	request.confirm("Contract", "张伟").result("Assigned")
	s.order(s.dm, "alice", "feishu_tasks", `{"action":"complete","task_id":"`+id+`"}`).confirm("Contract").result("is complete")
	if tasks := s.Feishu.Tasks(); len(tasks) != 1 || !slices.Equal(tasks[0].Assignees, []string{"alice", "wei2"}) || tasks[0].Completed.IsZero() {
		t.Errorf("the tasks are %+v", tasks)
	}
}

func TestTwoPeopleInAGroupEachGetOnlyWhatTheyMaySee(t *testing.T) {
	s := startWithWorkTools(t, nil)
	group := s.Feishu.NewGroup("alice", s.App)
	group.Post(feishu.Draft{From: "bob", Text: "We ship on Friday."})
	secrets := map[string]string{"alice": "PLUM", "bob": "QUINCE"}
	for user, secret := range secrets {
		s.Feishu.NewDirectChat("carol", user).Say("Your raise is " + secret)
	}

	for _, user := range []string{"alice", "bob"} {
		earlier := len(s.Model.Requests())
		direct := s.watch(s.App.Direct(user))
		s.order(group, user, "feishu_messages", `{"action":"search","query":"raise"}`)
		direct.consentAs(user)
		if text := direct.result(secrets[user]); strings.Count(text, "Your raise") != 1 || strings.Contains(text, user+", in this chat") {
			t.Errorf("%s should find their own raise, and not their request: %s", user, text)
		}
		for _, r := range s.Model.Requests()[earlier:] {
			if user == "bob" && strings.Contains(r.Text(), secrets["alice"]) {
				t.Errorf("Bob's turn was shown what Alice read:\n%s", r.Text())
			}
		}
	}
	s.order(group, "alice", "feishu_messages", `{"action":"history","start":"2020-01-01"}`).result("bob: We ship on Friday.")
	if text := botText(group.Messages()); strings.Contains(text, secrets["alice"]) || strings.Contains(text, secrets["bob"]) {
		s.fail(group, "the group sees a private message")
	}
}

func TestErasureReachesMessagesThatSomeoneElseHasRead(t *testing.T) {
	config := rig.Config{"bots.main.language": "en", "agents.default.tools": []string{"feishu_messages"}}
	s := start(t, withToken(rig.Options{Script: obedient, Config: config}))
	s.Feishu.NewDirectChat("bob", "alice").Say("My raise is PLUM")
	request := s.order(s.dm, "alice", "feishu_messages", `{"action":"search","query":"raise"}`)
	request.consentAs("alice")
	request.result("PLUM")
	s.operator().Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("bob")}).Expect(t, "quotes", "1")
}

func TestKillDuringBookingLeavesOneMeetingOrNone(t *testing.T) {
	t.Parallel()
	const creation = "attendee_ability"
	refusal := feishu.Fault{Kind: feishu.Refused, Route: "attendees", Code: 190002}
	for name, c := range map[string]struct {
		at       feishu.Fault // selects the call at which the gateway is killed
		applied  bool         // Feishu has carried that call out
		noInvite bool         // Feishu refuses the attendees
	}{
		"before finding the calendar": {at: feishu.Fault{Route: "primary"}},
		"before creating":             {at: feishu.Fault{Carrying: creation}},
		"after creating":              {at: feishu.Fault{Carrying: creation}, applied: true},
		"before inviting":             {at: feishu.Fault{Route: "attendees"}},
		"after inviting":              {at: feishu.Fault{Route: "attendees"}, applied: true},
		"before deleting":             {at: feishu.Fault{Route: "DELETE /open-apis/calendar"}, noInvite: true},
		"after deleting":              {at: feishu.Fault{Route: "DELETE /open-apis/calendar"}, noInvite: true, applied: true},
	} {
		t.Run(name, func(t *testing.T) {
			// Without a confirmation, the booking follows straight on the wait for consent.
			s := startWithWorkTools(t, rig.Config{"agents.default.approval.feishu_calendar": "never"})
			wantText, wantMeetings := "Booked", 1
			if c.noInvite {
				s.Feishu.Inject(refusal)
				wantText, wantMeetings = "nothing is booked", 0
			}
			if c.applied {
				lost := c.at
				lost.Kind = feishu.ResponseLost
				lost.Times = 1
				s.Feishu.Inject(lost)
			}
			c.at.Kind = feishu.Hang
			hang := s.Feishu.Inject(c.at)

			request := s.order(s.dm, "alice", "feishu_calendar", bookReview)
			request.consentAs("alice")
			if !eventually(patience, func() bool { return hang.Hits() > 0 }) {
				s.fail(s.dm, "the call was never made")
			}
			s.Kill()
			hang.Lift()
			s.must(s.Start())
			request.result(wantText)
			if alice, bob := s.Feishu.Meetings("alice"), s.Feishu.Meetings("bob"); len(alice) != wantMeetings || len(bob) != wantMeetings {
				t.Errorf("Alice has %+v and Bob %+v, want %d each", alice, bob, wantMeetings)
			}
		})
	}
}
