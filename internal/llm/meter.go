package llm

import (
	"sync"
	"time"
)

// meter measures one request.
type meter struct {
	*modelMetrics
	began, firstOutput time.Time
	ended              bool
}

func (s *modelMetrics) begin() *meter {
	s.active.Inc()
	s.all.streams.Add(1)
	return &meter{modelMetrics: s, began: time.Now()}
}

func (m *meter) recordOutput(bytes int) {
	if m.firstOutput.IsZero() {
		m.firstOutput = time.Now()
		m.firstToken.Observe(m.firstOutput.Sub(m.began).Seconds())
	}
	m.all.output.add(bytes)
}

// end records the result of the request. Only its first call has an effect.
func (m *meter) end(charge Charge, failure *Error) {
	if m.ended {
		return
	}
	m.ended = true
	m.active.Dec()
	m.all.streams.Add(-1)

	outcome := outcomeOK
	if failure != nil {
		outcome = string(failure.Kind)
	}
	m.requests.WithLabelValues(outcome).Inc()
	m.input.Add(float64(charge.Usage.Input))
	m.cached.Add(float64(charge.Usage.Cached))
	m.output.Add(float64(charge.Usage.Output))
	m.cost.Add(charge.Cost)
	m.duration.Observe(time.Since(m.began).Seconds())
	// An answer that arrives in one burst says nothing of the model's speed.
	if writing := time.Since(m.firstOutput); failure == nil && !m.firstOutput.IsZero() && writing >= 100*time.Millisecond {
		m.speed.Observe(float64(charge.Usage.Output) / writing.Seconds())
	}
}

// throughputWindow is how many whole seconds a throughput is averaged over.
const throughputWindow = 3

// throughput is a moving average, kept in a bucket for each second.
type throughput struct {
	mu      sync.Mutex
	buckets [throughputWindow + 1]struct{ second, amount int64 }
}

func (t *throughput) add(amount int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().Unix()
	bucket := &t.buckets[now%int64(len(t.buckets))]
	if bucket.second != now {
		bucket.second = now
		bucket.amount = 0
	}
	bucket.amount += int64(amount)
}

func (t *throughput) perSecond() float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	var sum int64
	now := time.Now().Unix()
	for _, bucket := range t.buckets {
		if age := now - bucket.second; age >= 1 && age <= throughputWindow {
			sum += bucket.amount
		}
	}
	return float64(sum) / throughputWindow
}
