package damage

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gatewayd/internal/store"
)

const scrapeTimeout = 2 * time.Second

var damagedRows = prometheus.NewDesc("gatewayd_damaged_rows",
	"Stored rows that could not be read and were set aside.", []string{"kind"}, nil)

// Collector is a [prometheus.Collector] that counts the store's damaged rows at each scrape.
type Collector struct{ Store *store.Store }

// Describe implements [prometheus.Collector].
func (Collector) Describe(descs chan<- *prometheus.Desc) { descs <- damagedRows }

// Collect implements [prometheus.Collector]. It reports nothing if it cannot read the store, since a zero would look healthy.
func (c Collector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	counts, err := c.Store.Read(ctx).CountDamage(time.Time{})
	if err != nil {
		return
	}
	for _, kind := range store.RowKinds() {
		metrics <- prometheus.MustNewConstMetric(damagedRows, prometheus.GaugeValue, float64(counts[kind]), string(kind))
	}
}
