package gateway_test

import (
	"slices"
	"testing"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

func TestHistoryIsIndexedInTheBackground(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("search_history")
		w.say("order SO-2026-88417")
		w.pass(2 * time.Minute)
		if w.dump()["history_spans"] != "" {
			t.Error("one turn was worth an update")
		}
		id := w.conversationIn("alice").ID
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Append(id, slices.Repeat([]transcript.Entry{{Jump: &transcript.Jump{Reason: "new"}}}, 2000)...)
			return err
		}))
		w.pass(5 * time.Minute)
		if w.dump()["index_buckets"] == "" {
			t.Error("nothing was indexed")
		}
		w.platform.unread()
		w.say(`search_history {"query":"6-8841"}`)
		w.expectSent("order SO-2026-88417…")
	})
}
