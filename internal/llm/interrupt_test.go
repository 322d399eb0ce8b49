package llm_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

type modelFunc func(context.Context) (transcript.Assistant, error)

func (f modelFunc) Complete(ctx context.Context, _ llm.Request) (transcript.Assistant, error) {
	return f(ctx)
}

func takesAMinute(ctx context.Context) (transcript.Assistant, error) {
	select {
	case <-time.After(time.Minute):
		return transcript.Assistant{Text: "done"}, nil
	case <-ctx.Done():
		return transcript.Assistant{}, ctx.Err()
	}
}

// interruptedSoon is interrupted after a second.
func interruptedSoon(ctx context.Context) context.Context {
	interrupt, cancel := context.WithCancel(context.Background())
	time.AfterFunc(time.Second, cancel)
	return llm.WithInterrupt(ctx, interrupt)
}

func askEnds(ctx context.Context, t *testing.T, m modelFunc, want error, after time.Duration) {
	t.Helper()
	began := time.Now()
	if _, err := llm.Ask(ctx, m, llm.Request{}); !errors.Is(err, want) || time.Since(began) != after {
		t.Errorf("ended with %v after %v, want %v after %v", err, time.Since(began), want, after)
	}
}

func TestInterruptEndsTheCallButNotItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := interruptedSoon(t.Context())
		askEnds(ctx, t, takesAMinute, llm.ErrInterrupted, time.Second)
		askEnds(ctx, t, func(context.Context) (transcript.Assistant, error) {
			return transcript.Assistant{}, errors.New("a request left after the interrupt")
		}, llm.ErrInterrupted, 0)
		if ctx.Err() != nil {
			t.Error(ctx.Err())
		}
	})
}

func TestCompleteAnswerSurvivesAnInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		askEnds(interruptedSoon(t.Context()), t, func(ctx context.Context) (transcript.Assistant, error) {
			<-ctx.Done()
			return transcript.Assistant{Text: "done"}, nil
		}, nil, time.Second)
	})
}

func TestProtectionNestsAndEndsWithItsScope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := interruptedSoon(t.Context())
		outer := llm.WithoutInterrupt(ctx)
		askEnds(llm.WithoutInterrupt(outer), t, takesAMinute, nil, time.Minute)
		askEnds(outer, t, takesAMinute, nil, time.Minute)
		askEnds(ctx, t, takesAMinute, llm.ErrInterrupted, 0)
	})
}

func TestProtectedCallStillEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timed, cancel := context.WithTimeout(llm.WithoutInterrupt(interruptedSoon(t.Context())), 5*time.Second)
		defer cancel()
		askEnds(timed, t, takesAMinute, context.DeadlineExceeded, 5*time.Second)

		turn, stop := context.WithCancel(t.Context())
		time.AfterFunc(5*time.Second, stop)
		askEnds(llm.WithoutInterrupt(interruptedSoon(turn)), t, takesAMinute, context.Canceled, 5*time.Second)
	})
}

// The context never ends, so the bubble would report a watcher that was left behind.
func TestAskLeavesNothingRunningAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			if recover() == nil {
				t.Error("the panic was swallowed")
			}
		}()
		ctx := llm.WithInterrupt(context.WithoutCancel(t.Context()), t.Context())
		askEnds(ctx, t, func(context.Context) (transcript.Assistant, error) { panic("broken") }, nil, 0)
	})
}
