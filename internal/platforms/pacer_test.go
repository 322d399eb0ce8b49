package platforms

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
)

func TestPacerServesControlThenAnswersThenPreviews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer(Rate{PerSecond: 1, Burst: 1})
		mustWait(t, p, "")
		arrivals := []chat.Priority{chat.PreviewPriority, chat.AnswerPriority, chat.AnswerPriority, chat.ControlPriority}
		served := make(chan int, len(arrivals))
		var callers sync.WaitGroup
		for n, priority := range arrivals {
			callers.Go(func() {
				if p.Wait(chat.WithPriority(t.Context(), priority), "") == nil {
					served <- n
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		if got := []int{<-served, <-served, <-served, <-served}; !slices.Equal(got, []int{3, 1, 2, 0}) {
			t.Errorf("served in the order %v", got)
		}
	})
}

func TestBusyChatTurnsRepliesAwayAndKeepsItsRate(t *testing.T) {
	for _, r := range []Rate{{PerSecond: 4, Burst: 1}, {PerSecond: 1, Burst: 2}, {PerSecond: 0.25, Burst: 4}} {
		synctest.Test(t, func(t *testing.T) {
			const replies = 240
			p := NewPacer(r)
			start := time.Now()
			var callers sync.WaitGroup
			for range replies {
				callers.Go(func() {
					if refusals := sendAsTheOutboxDoes(t, p); refusals > 1 {
						t.Errorf("at %v a reply was turned away %d times", r, refusals)
					}
				})
			}
			synctest.Wait()
			if err := p.WaitInChat(chat.WithPriority(t.Context(), chat.PreviewPriority), "group"); err == nil {
				t.Errorf("at %v a preview went before the replies", r)
			}
			callers.Wait()
			if took, want := time.Since(start).Seconds(), float64(replies-r.Burst)/r.PerSecond; took != want {
				t.Errorf("at %v the replies took %v s, want %v", r, took, want)
			}
		})
	}
}

// sendAsTheOutboxDoes returns when the pacer has allowed a reply, and says how often it turned the reply away.
func sendAsTheOutboxDoes(t *testing.T, p *Pacer) (refusals int) {
	ctx := chat.WithPriority(context.Background(), chat.AnswerPriority)
	for ; ; refusals++ {
		began := time.Now()
		busy, refused := errors.AsType[*chat.BusyError](p.WaitInChat(ctx, "group"))
		if waited := time.Since(began); waited > maxChatWait {
			t.Errorf("a reply held its slot for %v", waited)
		}
		if !refused {
			return refusals
		}
		time.Sleep(busy.RetryAfter)
	}
}
