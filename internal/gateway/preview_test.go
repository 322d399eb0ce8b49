package gateway_test

import (
	"context"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

// A watchedPlatform shows previews to a person who follows every step.
type watchedPlatform struct{ *platform }

func (p watchedPlatform) Preview(chat.PreviewOptions) chat.Preview { return p }
func (watchedPlatform) Show(context.Context, chat.Frame) error     { return nil }
func (watchedPlatform) Watched(chat.ChatID) bool                   { return true }

// A resumed turn collects its waiting messages just as its preview starts. The race detector
// fails this test if the preview reads the turn's list of messages.
func TestPreviewStartsWhileAMessageJoinsTheTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.adapter = watchedPlatform{w.platform}
		w.agent.BusyMode = "steer"
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("first")
		for range 20 {
			w.say("more")
			w.stop()
			w.start()
		}
		w.pass(time.Minute)
		w.expectSent("re first+…")
	})
}
