package platforms

import (
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestAReplyHandleServesOnlyItsOwnMessageWhileItLasts(t *testing.T) {
	handles := NewReplyHandles()
	fresh := chat.Message{ID: "fresh", Chat: "group"}
	expired := chat.Message{ID: "expired", Chat: "group"}
	refused := chat.Message{ID: "refused", Chat: "group"}
	handles.Remember(fresh, "token", time.Now().Add(time.Hour))
	handles.Remember(expired, "token", time.Now().Add(-time.Second))
	handles.Remember(refused, "token", time.Now().Add(time.Hour))
	handles.Forget(refused.ReplyAddress())

	for to, want := range map[chat.Address]string{
		fresh.ReplyAddress():              "token",
		expired.ReplyAddress():            "",
		refused.ReplyAddress():            "",
		{Chat: "group"}:                   "",
		{User: "alice", ReplyTo: "fresh"}: "",
	} {
		if got := handles.Find(to); got != want {
			t.Errorf("the handle for %+v is %q, want %q", to, got, want)
		}
	}
}
