package gateway

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

const scrapeTimeout = 2 * time.Second

// A backlogCollector is a [prometheus.Collector] that measures the store's queues at each scrape.
type backlogCollector struct {
	gateway *Gateway
	queues  []queueGauges
}

// queueGauges are the two gauges of one queue, and the query that measures it.
type queueGauges struct {
	read func(store.Queries) ([]store.Backlog, error)
	size *prometheus.Desc
	age  *prometheus.Desc
}

func newBacklogCollector(g *Gateway) *backlogCollector {
	byBot := func(name, help string) *prometheus.Desc { return prometheus.NewDesc(name, help, []string{"bot"}, nil) }
	return &backlogCollector{gateway: g, queues: []queueGauges{{
		read: store.Queries.WaitingBacklogs,
		size: byBot("gatewayd_inbox_waiting", "Messages that no turn has taken yet."),
		age:  byBot("gatewayd_inbox_oldest_age_seconds", "How long the oldest of the waiting messages has waited."),
	}, {
		read: store.Queries.Unsent,
		size: byBot("gatewayd_outbox_waiting", "Replies that are still being tried."),
		age:  byBot("gatewayd_outbox_oldest_age_seconds", "How long the oldest of the unsent replies has waited."),
	}, {
		read: store.Queries.Undelivered,
		size: byBot("gatewayd_outbox_undelivered", "Replies that were given up and are kept."),
		age:  byBot("gatewayd_outbox_undelivered_oldest_age_seconds", "How long ago the first of the kept replies was given up."),
	}, {
		read: store.Queries.ModelWaitBacklogs,
		size: byBot("gatewayd_turns_waiting_for_model", "Turns that wait for a model that is down."),
		age:  byBot("gatewayd_turns_waiting_for_model_oldest_age_seconds", "How long the first of the turns that wait for a model has waited."),
	}, {
		read: store.Queries.TaskBacklogs,
		size: byBot("gatewayd_tasks_open", "Tasks that have not ended, whether they run or wait."),
		age:  byBot("gatewayd_tasks_oldest_age_seconds", "How long ago the oldest of the open tasks was started."),
	}}}
}

func (c *backlogCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, q := range c.queues {
		descs <- q.size
		descs <- q.age
	}
}

// Collect leaves out a queue that it cannot read, since a zero would look healthy.
func (c *backlogCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	queries := c.gateway.options.Store.Read(ctx)
	for _, q := range c.queues {
		found, err := q.read(queries)
		if err != nil {
			c.gateway.options.Log.Warn("cannot measure a queue", zap.Error(err))
			continue
		}
		byBot := map[chat.BotID]store.Backlog{}
		for _, bot := range c.gateway.Bots() {
			byBot[bot.Name] = store.Backlog{Oldest: queries.Now()} // a bot with nothing in the queue reports zeros
		}
		for _, backlog := range found {
			byBot[backlog.Bot] = backlog
		}
		for name, backlog := range byBot {
			age := max(0, queries.Now().Sub(backlog.Oldest))
			metrics <- prometheus.MustNewConstMetric(q.size, prometheus.GaugeValue, float64(backlog.Count), string(name))
			metrics <- prometheus.MustNewConstMetric(q.age, prometheus.GaugeValue, age.Seconds(), string(name))
		}
	}
}
