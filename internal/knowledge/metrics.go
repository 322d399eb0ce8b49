package knowledge

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/store"
)

// A Stage is a part of a search that may fail without failing the search. It is a metric label.
type Stage string

const (
	embeddingStage  Stage = "embedding"
	rerankStage     Stage = "rerank"
	permissionStage Stage = "permission"
	indexStage      Stage = "index"
)

// metrics may be nil in a search outside the daemon.
type metrics struct {
	searches                            prometheus.Histogram
	failures                            *prometheus.CounterVec
	documents, chunks, problems, synced *prometheus.GaugeVec
}

func newMetrics(r prometheus.Registerer) *metrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(r).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &metrics{
		searches: promauto.With(r).NewHistogram(prometheus.HistogramOpts{
			Name: "gatewayd_knowledge_search_seconds", Help: "How long searches of knowledge bases take.",
		}),
		failures: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_knowledge_search_failures_total", Help: "Failures of a stage that a search went on without.",
		}, []string{"stage"}),
		documents: gauge("gatewayd_knowledge_documents", "Documents in a base, read or skipped.", "base", "state"),
		chunks:    gauge("gatewayd_knowledge_chunks", "Passages in a base.", "base"),
		problems:  gauge("gatewayd_knowledge_sync_problems", "What the last sync could not list, read or embed.", "base"),
		synced:    gauge("gatewayd_knowledge_last_sync_timestamp_seconds", "When a sync last reached its end.", "base"),
	}
	for _, s := range []Stage{embeddingStage, rerankStage, permissionStage, indexStage} {
		m.failures.WithLabelValues(string(s))
	}
	return m
}

func (m *metrics) observeSearch(began time.Time) {
	if m != nil {
		m.searches.Observe(time.Since(began).Seconds())
	}
}

func (m *metrics) countFailure(s Stage) {
	if m != nil {
		m.failures.WithLabelValues(string(s)).Inc()
	}
}

func (m *metrics) setBase(base store.KnowledgeBase, counts store.KnowledgeCounts) {
	m.documents.WithLabelValues(base.Name, "read").Set(float64(counts.Documents))
	m.documents.WithLabelValues(base.Name, "skipped").Set(float64(counts.Skipped))
	m.chunks.WithLabelValues(base.Name).Set(float64(counts.Chunks))
	m.problems.WithLabelValues(base.Name).Set(float64(len(base.Report.Problems)))
	m.synced.WithLabelValues(base.Name).Set(float64(max(0, base.Synced.Unix())))
}

func (m *metrics) forgetBase(name string) {
	for _, gauge := range []*prometheus.GaugeVec{m.documents, m.chunks, m.problems, m.synced} {
		gauge.DeletePartialMatch(prometheus.Labels{"base": name})
	}
}
