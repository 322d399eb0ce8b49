package damage

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/test/storetest"
)

// A countingOutbox counts the replies whose transactions have committed.
type countingOutbox struct{ posted int }

func (o *countingOutbox) Post(tx *store.Tx, _ int64, _ chat.Reply) error {
	tx.Finally(func(committed bool) {
		if committed {
			o.posted++
		}
	})
	return nil
}

func TestARowIsReportedOnceAndOnlyIfThatCommits(t *testing.T) {
	s := storetest.Open(t)
	core, logs := observer.New(zap.ErrorLevel)
	outbox := &countingOutbox{}
	for i, step := range []struct {
		row      int64
		rollback error
		want     int
	}{{1, errors.New("a later statement failed"), 0}, {1, nil, 1}, {1, nil, 1}, {2, nil, 2}} {
		err := s.Write(t.Context(), func(tx *store.Tx) error {
			if err := Report(tx, zap.New(core), outbox, store.NewDamage(store.ReplyRow, "main", 1, step.row), chat.Reply{}); err != nil {
				return err
			}
			return step.rollback
		})
		if !errors.Is(err, step.rollback) || outbox.posted != step.want || logs.Len() != step.want {
			t.Errorf("step %d: %d notices and %d lines of log, want %d of each (%v)", i, outbox.posted, logs.Len(), step.want, err)
		}
	}
}

func TestTheWarningEndsAfterADayAndTheMetricStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.Open(t)
		storetest.Commit(t, s, func(tx *store.Tx) (bool, error) {
			return Record(tx, zap.NewNop(), store.NewDamage(store.ReplyRow, "main", 1, 1))
		})
		time.Sleep(warnFor - time.Second)
		want := []string{"store: damaged " + string(store.ReplyRow) + " rows set aside in the last day: 1; run gatewayd doctor"}
		if got := Warnings(s.Read(t.Context())); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		time.Sleep(2 * time.Second)
		if got := Warnings(s.Read(t.Context())); got != nil {
			t.Errorf("after a day: %q", got)
		}

		registry := prometheus.NewRegistry()
		registry.MustRegister(Collector{Store: s})
		families, err := registry.Gather()
		if err != nil || len(families[0].GetMetric()) != len(store.RowKinds()) {
			t.Fatalf("got %v, want a series for each kind (%v)", families, err)
		}
		for _, series := range families[0].GetMetric() {
			isReply := series.GetLabel()[0].GetValue() == string(store.ReplyRow)
			if isReply != (series.GetGauge().GetValue() == 1) {
				t.Errorf("got %v", series)
			}
		}
	})
}
