package llm

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWhichFailuresAreOutages(t *testing.T) {
	for name, c := range map[string]struct {
		attempt         fakeAttempt
		outage, failing bool
	}{
		"overloaded":   {fails(Overloaded), true, true},
		"unreachable":  {fails(NoResponse), true, true},
		"rate limited": {limited(time.Second), true, true},
		"silent":       {hangs, true, true},
		"bad key":      {fails(Auth), false, true},
		"wrong name":   {fails(ModelMissing), false, true},
		"final":        {final(Overloaded), false, false},
		"refused":      {fails(BadRequest), false, false},
		"moderated":    {fails(Moderation), false, false},
		"empty":        {says(" "), false, false},
		"breaks off":   {says("par").then(Outcome{}, &Error{Kind: NoResponse}), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := singleModel(Config{}, c.attempt)
				_, err := f.ask(t, Request{})
				failing := f.metrics.FailingModels()
				if (OutageOf(err) != nil) != c.outage || (len(failing) > 0) != c.failing {
					t.Errorf("%v has the outage %v, and the failing models are %v", err, OutageOf(err), failing)
				}
				time.Sleep(failingFor)
				if failing := f.metrics.FailingModels(); len(failing) > 0 {
					t.Errorf("%v is still failing, although nothing calls it", failing)
				}
			})
		})
	}
}

func TestCallerThatCanWaitDoesNotRetryAModelThatIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := singleModel(Config{}, fails(Overloaded))
		for _, step := range []struct {
			canWait bool
			routes  string
		}{{true, "a a a a a"}, {true, "a"}, {false, "a a a a a"}} {
			_, err := f.ask(t, Request{CanWait: step.canWait})
			if routes := f.takeRoutes(); routes != step.routes || OutageOf(err) == nil {
				t.Errorf("attempts %q and %v, want %q and an outage", routes, err, step.routes)
			}
		}
		f.script["a"] = []fakeAttempt{says("ok")}
		if _, err := f.ask(t, Request{CanWait: true}); err != nil || len(f.metrics.FailingModels()) > 0 {
			t.Errorf("%v, and the failing models are %v", err, f.metrics.FailingModels())
		}
	})
}
