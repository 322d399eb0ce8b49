package llm

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// failingFor is how long a model counts as failing after its last failure, if nothing calls it again.
const failingFor = 10 * time.Minute

// A FailingModel is a model whose latest call failed for a reason that would fail any other call too.
type FailingModel struct {
	Name  string
	Kind  ErrorKind
	Since time.Time
}

// health is what the latest calls have shown about one model.
type health struct {
	mu          sync.Mutex
	failing     FailingModel
	outage      bool
	lastFailure time.Time // zero if the latest call got a response
}

// record takes the result of a call, after its retries.
func (h *health) record(err error) {
	kind := KindOf(err)
	outage := OutageOf(err) != nil
	h.mu.Lock()
	defer h.mu.Unlock()
	if !outage && !slices.Contains([]ErrorKind{Auth, NoUsableKey, Quota, ModelMissing}, kind) {
		h.lastFailure = time.Time{}
		return
	}
	if !h.isFailingLocked() {
		h.failing.Since = time.Now()
	}
	h.failing.Kind = kind
	h.outage = outage
	h.lastFailure = time.Now()
}

func (h *health) isFailingLocked() bool { return time.Since(h.lastFailure) < failingFor }

// isDown reports whether the latest call met an [Outage].
func (h *health) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outage && h.isFailingLocked()
}

func (h *health) state() (model FailingModel, failing bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failing, h.isFailingLocked()
}

// A healthCollector holds the health of every model. It is a [prometheus.Collector].
type healthCollector struct {
	gauge  *prometheus.Desc
	models sync.Map // *health by the model's name
}

func newHealthCollector(prefix string) *healthCollector {
	const help = "1 if the model's latest call found it down, or refusing the keys or the name."
	return &healthCollector{gauge: prometheus.NewDesc(prefix+"failing", help, []string{"model"}, nil)}
}

// add returns the health of a model. It carries over a reload.
func (c *healthCollector) add(model string) *health {
	h, _ := c.models.LoadOrStore(model, &health{failing: FailingModel{Name: model}})
	return h.(*health)
}

func (c *healthCollector) Describe(descs chan<- *prometheus.Desc) { descs <- c.gauge }

func (c *healthCollector) Collect(metrics chan<- prometheus.Metric) {
	for _, h := range c.models.Range {
		model, failing := h.(*health).state()
		value := 0.0
		if failing {
			value = 1
		}
		metrics <- prometheus.MustNewConstMetric(c.gauge, prometheus.GaugeValue, value, model.Name)
	}
}

// FailingModels lists the models that are failing in this process, sorted by name.
func (m *Metrics) FailingModels() []FailingModel {
	var models []FailingModel
	for _, h := range m.health.models.Range {
		if model, failing := h.(*health).state(); failing {
			models = append(models, model)
		}
	}
	slices.SortFunc(models, func(a, b FailingModel) int { return cmp.Compare(a.Name, b.Name) })
	return models
}
