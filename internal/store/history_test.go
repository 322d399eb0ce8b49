package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

var annsChat = chat.ConversationKey{Bot: "main", Chat: "ann"}

func searchAsAnn(t testing.TB, s *Store, query string) assistant.SearchResult {
	t.Helper()
	found, err := s.SearchHistory(t.Context(), callers["ann"], assistant.Search{Words: strings.Fields(query), Limit: 16})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// searchAsOperator returns the newest match in each of the first 50 conversations that have one, as the API does.
func searchAsOperator(t testing.TB, s *Store, text string) (matches []string) {
	t.Helper()
	q := s.Read(t.Context())
	for c, err := range q.ListConversations(ConversationFilter{Search: text}) {
		if err != nil {
			t.Fatal(err)
		}
		if len(matches) == 50 {
			break
		}
		if !c.MayMatchText {
			continue
		}
		for e, err := range q.SearchEntries(c, text) {
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(strings.ToLower(e.Said()), strings.ToLower(text)) {
				matches = append(matches, fmt.Sprint(c.ID, " ", e.ID))
				break
			}
		}
	}
	return matches
}

// smallTalk returns requests that no test searches for.
func smallTalk(count int) []transcript.Entry {
	return slices.Repeat([]transcript.Entry{userEntry("hello")}, count)
}

func updateHistory(t *testing.T, s *Store) {
	t.Helper()
	check(t, s.Indexer().UpdateHistory(t.Context(), 1))
}

// indexHas reports whether any bucket, live or not, has a term of four characters.
func indexHas(t *testing.T, s *Store, gram string) bool {
	t.Helper()
	buckets, err := queryAll(s.Read(t.Context()), scanValue[[]byte], `SELECT data FROM index_buckets`)
	check(t, err)
	hash := binary.BigEndian.AppendUint64(nil, xxhash.Sum64String(strings.ToUpper(gram)))
	return slices.ContainsFunc(buckets, func(data []byte) bool { return bytes.Contains(data, hash) })
}

func TestHistoryIndexChangesNoResult(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	words := []string{"SO-2026-88417", "发布会", "Straße", "100%", "annual leave", "leave", "ΟΔΟΣ"}
	indexed, scanned := open(t), open(t)
	next := map[chat.ThreadID]transcript.ID{}
	for round := range 6 {
		key := annsChat
		key.Thread = chat.ThreadID(fmt.Sprint(round % 2))
		entries := smallTalk(150)
		for range 8 {
			i := random.IntN(len(entries))
			entries[i] = userEntry(words[random.IntN(len(words))] + " " + words[random.IntN(len(words))])
			entries[i].Privacy = []transcript.Privacy{transcript.Public, transcript.Public, transcript.Private}[random.IntN(3)]
		}
		entries[140] = transcript.Entry{Jump: &transcript.Jump{Reason: "undo", To: next[key.Thread] + 90}}
		next[key.Thread] += 150
		appendTo(t, scanned, key, entries...)
		appendTo(t, indexed, key, entries...)
		if round%2 == 0 {
			updateHistory(t, indexed)
		}
	}
	texts := func(found assistant.SearchResult) (texts []string) {
		for _, m := range found.Messages {
			texts = append(texts, m.Text)
		}
		slices.Sort(texts)
		return texts
	}
	for _, query := range []string{"8841", "布", "STRA", "0%", "annual leave", "l le", "e 发", "οδο"} {
		got, want := texts(searchAsAnn(t, indexed, query)), texts(searchAsAnn(t, scanned, query))
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("search_history for %q finds %q, want %q", query, got, want)
		}
		got, want = searchAsOperator(t, indexed, query), searchAsOperator(t, scanned, query)
		slices.Sort(got)
		slices.Sort(want)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("the console's search for %q finds %q, want %q", query, got, want)
		}
	}
}

func TestHistoryIndexReachesBeyondAScan(t *testing.T) {
	t.Parallel()
	s := open(t)
	appendTo(t, s, annsChat, userEntry("zebra"), userEntry(strings.Repeat("x", maxSpanBytes)+" okapi"))
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE conversations SET active_at = 1`) })
	commit(t, s, func(tx *Tx) error {
		for n := range searchConversations {
			c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: "ann", Thread: chat.ThreadID(fmt.Sprint(n))}, "")
			if err != nil {
				return err
			}
			if _, err := tx.Append(c.ID, userEntry("hello")); err != nil {
				return err
			}
		}
		return nil
	})
	check(t, s.Indexer().UpdateHistory(t.Context(), searchConversations+3))
	if found := searchAsAnn(t, s, "zebra"); len(found.Messages) != 0 || !found.Partial {
		t.Errorf("with too few entries to index: %+v", found)
	}
	check(t, s.Indexer().UpdateHistory(t.Context(), searchConversations+2))
	for _, query := range []string{"zebra", "okapi"} {
		if found := searchAsAnn(t, s, query); len(found.Messages) != 1 || found.Partial {
			t.Errorf("%s: %d messages, partial %v", query, len(found.Messages), found.Partial)
		}
	}
}

func TestDeletedWordsLeaveTheHistoryIndex(t *testing.T) {
	t.Parallel()
	blanked := userEntry("blanked")
	for name, remove := range map[string]func(ctx context.Context, s *Store, id int64) error{
		"a cut": func(ctx context.Context, s *Store, id int64) error {
			return s.Write(ctx, func(tx *Tx) error { return tx.CutTranscript(id, []Cut{{From: 1, To: 1}}) })
		},
		"a replacement": func(ctx context.Context, s *Store, id int64) error {
			return s.Write(ctx, func(tx *Tx) error { return tx.CutTranscript(id, []Cut{{From: 1, Replacement: &blanked}}) })
		},
		"retention": func(ctx context.Context, s *Store, id int64) error {
			_, err := s.ExpireTurns(ctx, Conversation{Lease: Lease{ID: id}, LastEntry: 2}, s.Now().Add(time.Hour))
			return err
		},
	} {
		s := open(t)
		id := appendTo(t, s, chat.ConversationKey{Bot: "main", Chat: "bob"}, userEntry("zebra"), userEntry("hello"))
		appendTo(t, s, annsChat, append(smallTalk(searchPage), userEntry("okapi"))...)
		updateHistory(t, s)
		if !indexHas(t, s, "zebr") {
			t.Fatal("there is nothing to remove")
		}
		check(t, remove(t.Context(), s, id))
		if name != "retention" {
			check(t, s.EraseFromHistoryIndex(t.Context()))
			if indexHas(t, s, "zebr") || len(searchAsAnn(t, s, "okapi").Messages) != 1 || len(searchAsOperator(t, s, "okapi")) != 1 {
				t.Errorf("%s: the erasure has left a term, or has hidden other people's words", name)
			}
		}
		check(t, s.Indexer().UpdateHistory(t.Context(), 1000))
		if indexHas(t, s, "zebr") || !indexHas(t, s, "okap") {
			t.Errorf("%s: the index was not built again from what is left", name)
		}
	}
}

func TestErasureReachesASegmentThatWasBeingBuilt(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	id := appendTo(t, s, annsChat, userEntry("zebra"))
	check(t, s.Indexer().addSpans(ctx))
	step, _, err := s.Read(ctx).nextHistoryStep()
	check(t, err)
	var built []int64
	for range 2 { // the first stands for one that a crash has left
		built, err = s.Indexer().buildSegments(ctx, historyIndex, step)
		check(t, err)
	}
	check(t, s.EraseConversation(ctx, id))
	commit(t, s, func(tx *Tx) error { return tx.setSegmentsLive(built, true) })
	check(t, s.EraseFromHistoryIndex(ctx))
	if indexHas(t, s, "zebr") {
		t.Error("the index still has the word")
	}
}

func TestDamagedHistoryIndexIsScannedAndRebuilt(t *testing.T) {
	t.Parallel()
	s := open(t)
	appendTo(t, s, annsChat, append(smallTalk(searchPage), userEntry("zebra"))...)
	updateHistory(t, s)
	want := searchAsAnn(t, s, "zebra")
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE index_buckets SET data = $1`, []byte("damaged")) })
	if got := searchAsAnn(t, s, "zebra"); len(got.Messages) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("found %+v", got)
	}
	updateHistory(t, s)
	if !indexHas(t, s, "zebr") {
		t.Error("the segment was not built again")
	}
}
