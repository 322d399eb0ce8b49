package connections

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var (
	now    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	states = []State{Pending, Initiated, Connected, Failed, Expired, Skipped}
)

func TestTransitionTable(t *testing.T) {
	var got []string
	for _, from := range states {
		for _, to := range states {
			for _, by := range []Actor{ByGateway, ByPerson, ByClock} {
				if Allowed(from, to, by) {
					got = append(got, fmt.Sprint(from, " to ", to, " by ", by))
				}
			}
		}
	}
	if diff := cmp.Diff([]string{
		"pending to initiated by gateway", "pending to failed by gateway", "pending to skipped by person",
		"initiated to connected by gateway", "initiated to failed by gateway",
		"initiated to expired by clock", "initiated to skipped by person",
		"failed to initiated by person", "failed to skipped by person",
		"expired to initiated by person", "expired to skipped by person",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func linked(name string) TargetStatus {
	link := Link{URL: "link", Nonce: "nonce of " + name, Expires: now.Add(time.Minute)}
	return TargetStatus{Name: name, Kind: OAuth, State: Initiated, Link: link}
}

func open(targets ...TargetStatus) *Operation {
	return &Operation{Targets: targets, Deadline: now.Add(5 * time.Minute)}
}

func clone(o *Operation) *Operation {
	c := *o
	c.Targets = slices.Clone(o.Targets)
	return &c
}

// The test begins with every reason to refuse at once, and removes them one by one.
func TestOrderOfRefusals(t *testing.T) {
	o := open(
		TargetStatus{Name: "other kind", Kind: Feishu, State: Failed}, linked("valid"),
		TargetStatus{Name: "done", Kind: OAuth, State: Connected},
		TargetStatus{Name: "permanent", Kind: OAuth, State: Failed, Failure: Failure{Permanent: true}},
		TargetStatus{Name: "failed", Kind: OAuth, State: Failed}, TargetStatus{Name: "expired", Kind: OAuth, State: Expired},
	)
	o.Settled = Continued
	names := []string{"failed", "expired", "permanent", "done", "valid", "other kind", "unknown"}
	for _, want := range []error{ErrUnknownTarget, ErrMixedKinds, ErrLinkValid, ErrSettled, ErrNotAllowed, ErrPermanentFailure} {
		before := clone(o)
		if err := o.TryAgain(names, now); !errors.Is(err, want) || !cmp.Equal(before, o) {
			t.Fatalf("TryAgain(%q) = %v, want %v and no change: %s", names, err, want, cmp.Diff(before, o))
		}
		if errors.Is(want, ErrSettled) {
			o.Settled = ""
		} else {
			names = names[:len(names)-1]
		}
	}
	if err := o.TryAgain(names, now); err != nil || !o.target("failed").NeedsLink() || !o.target("expired").NeedsLink() {
		t.Errorf("TryAgain(%q) = %v, leaving %+v", names, err, o.Targets)
	}
}

func TestLinkThatHasRunOutCanBeReplacedBeforeTheNextUpdate(t *testing.T) {
	o := open(linked("a"))
	if err := o.TryAgain([]string{"a"}, now.Add(time.Minute)); err != nil || !o.Targets[0].NeedsLink() {
		t.Errorf("%v: %+v", err, o.Targets[0])
	}
}

func TestNonceWorksOnceAndOnlyBeforeItExpires(t *testing.T) {
	o := open(linked("a"), linked("b"))
	for _, c := range []struct {
		nonce string
		after time.Duration
		want  error
	}{
		{"nonce of c", 0, ErrNoSuchLink}, {"nonce of b", time.Minute, ErrNoSuchLink},
		{"nonce of a", 0, nil}, {"nonce of a", 0, ErrNoSuchLink}, {"", 0, ErrNoSuchLink},
	} {
		if err := o.Redeem(c.nonce, Callback{Code: "code"}, now.Add(c.after)); !errors.Is(err, c.want) {
			t.Errorf("Redeem(%q) after %v = %v, want %v", c.nonce, c.after, err, c.want)
		}
	}
	o.Update(now.Add(time.Minute))
	if o.Targets[0].State != Initiated || o.Targets[1].State != Expired {
		t.Errorf("only the unused link should expire: %+v", o.Targets)
	}
}

func TestCallbackSurvivesAnObserveThatBeganBeforeIt(t *testing.T) {
	seen := linked("a")
	o := open(seen)
	if err := o.Redeem(seen.Link.Nonce, Callback{Code: "code"}, now); err != nil {
		t.Fatal(err)
	}
	err := o.Report(seen, Initiated, seen.Link, Failure{})
	if link := o.Targets[0].Link; err != nil || link.Callback == nil || link.Nonce != "" {
		t.Errorf("%v: %+v", err, link)
	}
}

func TestResultOfAnEarlierAttemptIsRefused(t *testing.T) {
	first := linked("a")
	later := now.Add(time.Minute)
	o := open(first)
	if err := o.TryAgain([]string{"a"}, later); err != nil {
		t.Fatal(err)
	}
	if err := o.Report(first, Connected, Link{}, Failure{}); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("Report = %v", err)
	}
}

func TestOnlyTheGatewayConnectsAndSettledIsFrozen(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // cannot fail, since the value is a number
	}
	rapid.Check(t, func(t *rapid.T) {
		o := open(TargetStatus{Name: "a", Kind: OAuth, State: Pending}, linked("b"))
		clock := now
		for range 30 {
			before := clone(o)
			target := rapid.SampledFrom(o.Targets).Draw(t, "target")
			step := rapid.SampledFrom([]string{"report", "report", "skip", "retry", "redeem", "wait", "continue", "stop"}).Draw(t, "step")
			switch step {
			case "report":
				to := rapid.SampledFrom([]State{Initiated, Connected, Failed}).Draw(t, "to")
				_ = o.Report(target, to, linked(target.Name).Link, Failure{})
			case "skip":
				_ = o.Skip(target.Name)
			case "retry":
				_ = o.TryAgain([]string{target.Name}, clock)
			case "redeem":
				_ = o.Redeem(target.Link.Nonce, Callback{Code: "code"}, clock)
			case "wait":
				clock = clock.Add(2 * time.Minute)
			case "continue":
				_ = o.Continue()
			case "stop":
				o.Settle(Stopped)
			}
			o.Update(clock)
			if !before.Open() && !cmp.Equal(before, o) {
				t.Fatalf("%s changed a settled operation: %s", step, cmp.Diff(before, o))
			}
			for i, after := range o.Targets {
				if after.State == Connected && before.Targets[i].State != Connected && step != "report" {
					t.Fatalf("%s connected %s", step, after.Name)
				}
				if !o.Open() && (after.Link.URL != "" || after.Link.Nonce != "" || after.Link.Callback != nil) {
					t.Fatalf("a settled operation keeps %+v", after.Link)
				}
			}
			if o.AcceptsInput() && (!clock.Before(o.Deadline) || (o.Targets[0].Resolved() && o.Targets[1].Resolved())) {
				t.Fatalf("it should have settled: %+v", o)
			}
		}
	})
}

func TestOperationStoredByARelease(t *testing.T) {
	const stored = `{"id":"op","deadline":"2026-01-01T12:00:00Z","leaving":true,"targets":[
		{"name":"a","kind":"oauth","state":"initiated","moves":1,"link":{
			"url":"link","expires":"2026-01-01T12:00:00Z","ticket":"op.nonce","memo":"sealed","due":"2026-01-01T12:00:00Z"}},
		{"name":"b","kind":"feishu","state":"failed","moves":2,"failure":{"reason":"why","final":true}}]}`
	want := Operation{ID: "op", Deadline: now, ContinuePressed: true, Targets: []TargetStatus{
		{
			Name: "a", Kind: OAuth, State: Initiated, Version: 1,
			Link: Link{URL: "link", Expires: now, Nonce: "op.nonce", SealedFlowState: "sealed", NextPoll: now},
		},
		{Name: "b", Kind: Feishu, State: Failed, Version: 2, Failure: Failure{Reason: "why", Permanent: true}},
	}}
	var got Operation
	if err := json.Unmarshal([]byte(stored), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
