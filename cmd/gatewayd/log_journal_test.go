package main

import (
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func TestEachLineHasTheJournalsPriority(t *testing.T) {
	var out strings.Builder
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "msg"})
	log := zap.New(newJournalCore(encoder, zapcore.AddSync(&out), zap.NewAtomicLevelAt(zap.InfoLevel)))
	log.Debug("hidden")
	log.Info("started")
	log.Warn("two\n<7>lines")
	log.Error("failed")
	if want := "<6>started\n<4>two\n<4><7>lines\n<3>failed\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
