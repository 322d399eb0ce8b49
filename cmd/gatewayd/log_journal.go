package main

import (
	"bytes"
	"io"
	"os"

	"github.com/coreos/go-systemd/v22/journal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// isJournal reports whether a stream is a standard error that systemd has connected to its journal.
func isJournal(stream io.Writer) bool {
	if stream != io.Writer(os.Stderr) {
		return false
	}
	connected, _ := journal.StderrIsJournalStream() // it is false with any error
	return connected
}

// newJournalCore returns a core that gives each line the journal's priority for its level, so that `journalctl -p` finds it.
func newJournalCore(encoder zapcore.Encoder, out zapcore.WriteSyncer, level zap.AtomicLevel) zapcore.Core {
	var cores []zapcore.Core
	for _, priority := range []journal.Priority{journal.PriDebug, journal.PriInfo, journal.PriWarning, journal.PriErr} {
		enabled := zap.LevelEnablerFunc(func(l zapcore.Level) bool { return level.Enabled(l) && priorityOf(l) == priority })
		cores = append(cores, zapcore.NewCore(encoder, zapcore.AddSync(priorityWriter{out, priority}), enabled))
	}
	return zapcore.NewTee(cores...)
}

func priorityOf(level zapcore.Level) journal.Priority {
	switch level {
	case zapcore.DebugLevel:
		return journal.PriDebug
	case zapcore.InfoLevel:
		return journal.PriInfo
	case zapcore.WarnLevel:
		return journal.PriWarning
	}
	return journal.PriErr
}

// A priorityWriter begins each line with a priority, such as <4>, which the journal takes off again.
// Each write must hold whole lines.
type priorityWriter struct {
	out      io.Writer
	priority journal.Priority
}

func (w priorityWriter) Write(p []byte) (int, error) {
	var marked []byte
	for line := range bytes.Lines(p) {
		marked = append(marked, '<', '0'+byte(w.priority), '>')
		marked = append(marked, line...)
	}
	if _, err := w.out.Write(marked); err != nil {
		return 0, err
	}
	return len(p), nil
}

// asErrorStream returns a writer whose lines count as errors if stderr is the journal, and otherwise stderr itself.
func asErrorStream(stderr io.Writer) io.Writer {
	if isJournal(stderr) {
		return priorityWriter{stderr, journal.PriErr}
	}
	return stderr
}
