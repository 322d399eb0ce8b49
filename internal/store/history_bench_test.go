package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// talk makes up messages from English-like and Chinese words, whose frequencies follow Zipf's law.
type talk struct {
	random *rand.Rand
	zipf   *rand.Zipf
	words  []string
}

func newTalk() talk {
	random := rand.New(rand.NewPCG(5, 6))
	const letters = "eeeetttaaaooiinnsshrrdlcumwfgypbvk"
	words := make([]string, 30_000)
	for i := range words {
		for range 3 + random.IntN(6) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
		if i%2 == 1 {
			words[i] = string([]rune{0x4e00 + random.Int32N(2500), 0x4e00 + random.Int32N(2500)})
		}
	}
	return talk{random, rand.NewZipf(random, 1.1, 2, uint64(len(words)-1)), words}
}

func (t talk) message(words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(t.words[t.zipf.Uint64()] + " ")
	}
	fmt.Fprintf(&text, "SO-%08d", t.random.IntN(1e8))
	return text.String()
}

// fillHistory stores 100,000 entries in 2,000 conversations, of which half are topics of Ann's chat.
func fillHistory(b *testing.B, s *Store, t talk) {
	for n := range 2000 {
		key := chat.ConversationKey{Bot: "main", Chat: "ann", Thread: chat.ThreadID(fmt.Sprint(n))}
		if n%2 == 1 {
			key.Chat = chat.ChatID(key.Thread)
		}
		var entries []transcript.Entry
		for range 25 {
			entries = append(entries, userEntry(t.message(15)), transcript.Entry{Assistant: &transcript.Assistant{Text: t.message(85)}})
		}
		if n == 0 {
			entries[0] = userEntry("订单 SO-2026-88417 延期")
		}
		err := s.Write(b.Context(), func(tx *Tx) error {
			c, err := tx.OpenConversation(key, "")
			if err == nil {
				_, err = tx.Append(c.ID, entries...)
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkHistory searches 100,000 entries, first by a scan and then with the index. It runs once on each engine.
func BenchmarkHistory(b *testing.B) {
	var config Config
	if onPostgres {
		config.URL = server.Database(b)
	}
	s, err := Open(b.Context(), b.TempDir(), config)
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	t := newTalk()
	fillHistory(b, s, t)
	search := func(b *testing.B) {
		for _, query := range []struct{ name, text string }{{"oldest", "6-8841"}, {"rare", t.words[20_001]}, {"common", t.words[10]}} {
			b.Run("tool/"+query.name, func(b *testing.B) {
				var found int
				for b.Loop() {
					found = len(searchAsAnn(b, s, query.text).Messages)
				}
				b.ReportMetric(float64(found), "found")
			})
			b.Run("console/"+query.name, func(b *testing.B) {
				var found int
				for b.Loop() {
					found = len(searchAsOperator(b, s, query.text))
				}
				b.ReportMetric(float64(found), "found")
			})
		}
	}
	b.Run("scan", search)
	began := time.Now()
	if err := s.Indexer().UpdateHistory(b.Context(), 1); err != nil {
		b.Fatal(err)
	}
	took := time.Since(began)
	sizes, err := queryOne(s.Read(b.Context()), func(mb *[2]float64) []any { return []any{&mb[0], &mb[1]} },
		`SELECT (SELECT sum(octet_length(body)) / 1e6 FROM entries), (SELECT sum(octet_length(data)) / 1e6 FROM index_buckets)`)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("index", search)
	fmt.Printf("PostgreSQL: %v; indexed in %v; %.0f MB of entries, %.0f MB of index\n", onPostgres, took, sizes[0], sizes[1])
}
