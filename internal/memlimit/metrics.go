package memlimit

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Register adds the budget's metrics to r.
func (b *Budget) Register(r prometheus.Registerer) {
	factory := promauto.With(r)
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "gatewayd_memory_limit_bytes", Help: "The limit on memory that is in effect.",
	}).Set(float64(b.limit))
	for use, pool := range map[string]*Pool{"turns": b.Turns, "work": b.Work, "quick": b.Quick} {
		labels := prometheus.Labels{"use": use}
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "gatewayd_memory_reserved_bytes", Help: "Memory that running turns and their work have reserved.", ConstLabels: labels,
		}, func() float64 {
			used, _ := pool.Usage()
			return float64(used)
		})
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "gatewayd_memory_waiting", Help: "Turns, and work of running turns, that wait for memory.", ConstLabels: labels,
		}, func() float64 {
			_, waiting := pool.Usage()
			return float64(waiting)
		})
	}
}
