//go:build unix

package growth

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/store"
	"gatewayd/test/postgres"
)

const corpusChunks = 100_000

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkKnowledgeSearch asks a base of 100,000 chunks questions of ten words, the commonest among them.
// Its CPU time leaves out that of the PostgreSQL server.
func BenchmarkKnowledgeSearch(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkSearch(b, store.Config{}) })
	b.Run("postgres", func(b *testing.B) { benchmarkSearch(b, store.Config{URL: postgres.New(b).Database(b)}) })
}

func benchmarkSearch(b *testing.B, config store.Config) {
	db, err := store.Open(b.Context(), b.TempDir(), config)
	must(b, err)
	defer db.Close()
	base := &knowledge.Base{Name: "base", Sources: []knowledge.Source{corpus(corpusChunks)}}
	began, cpuBefore := time.Now(), cpuTime(b)
	must(b, knowledge.Sync(b.Context(), db.Indexer(), base))
	b.Logf("indexed in %.0f s, with %.0f s of CPU", time.Since(began).Seconds(), (cpuTime(b) - cpuBefore).Seconds())
	library := knowledge.Library{Bases: []*knowledge.Base{base}, Queries: db.Read}
	b.Run("english", func(b *testing.B) { timeSearches(b, library, newWriter(1<<32, false)) })
	b.Run("chinese", func(b *testing.B) { timeSearches(b, library, newWriter(1<<32, true)) })
	b.Run("with vectors", func(b *testing.B) {
		base.Embedder = randomEmbedder{}
		must(b, knowledge.Embed(b.Context(), db.Indexer(), base))
		timeSearches(b, library, newWriter(1<<32, false))
	})
}

func timeSearches(b *testing.B, library knowledge.Library, questions writer) {
	var times []time.Duration
	cpuBefore := cpuTime(b)
	for b.Loop() {
		began := time.Now()
		results, err := library.Search(b.Context(), knowledge.Asker{}, questions.text(10), 6)
		times = append(times, time.Since(began))
		if err != nil || len(results.Passages) != 6 {
			b.Fatalf("found %d passages: %v", len(results.Passages), err)
		}
	}
	b.ReportMetric(percentile(times, 50), "median-ms")
	b.ReportMetric(percentile(times, 95), "p95-ms")
	b.ReportMetric((cpuTime(b)-cpuBefore).Seconds()*1000/float64(len(times)), "cpu-ms/op")
}

// BenchmarkKnowledgeIndexing takes a turn every 20 ms, by turns for 20 seconds in an idle daemon and
// for 20 seconds in one that is indexing a large base. A change in the machine's load so affects both.
func BenchmarkKnowledgeIndexing(b *testing.B) {
	d := start(b, bots.RateLimit{})
	service := knowledge.NewService(knowledge.Options{Store: d.store, Log: zap.NewNop(), Registerer: prometheus.NewRegistry(), Redact: strings.Clone})
	base := &knowledge.Base{Name: "base", Config: knowledge.Config{SyncInterval: time.Hour}, Sources: []knowledge.Source{corpus(10 * corpusChunks)}}
	turns := 0
	takeTurns := func() (times []time.Duration) {
		for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
			began := time.Now()
			d.turn(turns)
			turns++
			times = append(times, time.Since(began))
		}
		return times
	}
	var idle, indexing []time.Duration
	for b.Loop() {
		idle = append(idle, takeTurns()...)
		service.Apply(b.Context(), []*knowledge.Base{base})
		indexing = append(indexing, takeTurns()...)
		service.Stop()
	}
	status, err := service.Library().Status(b.Context(), base)
	must(b, err)
	b.ReportMetric(float64(status.Chunks), "chunks")
	b.ReportMetric(percentile(idle, 50), "idle-median-ms")
	b.ReportMetric(percentile(idle, 95), "idle-p95-ms")
	b.ReportMetric(percentile(indexing, 50), "indexing-median-ms")
	b.ReportMetric(percentile(indexing, 95), "indexing-p95-ms")
}

// percentile returns a percentile of times in milliseconds.
func percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return times[len(times)*percent/100].Seconds() * 1000
}
