package main

import (
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"gatewayd/internal/config"
	"gatewayd/internal/redact"
)

func newLogger(format string, level zap.AtomicLevel, out io.Writer, secrets *redact.Redactor) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.TimeKey = "time"
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	encoding.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	if format == "console" || (format == "auto" && isTerminal(out)) {
		encoding.EncodeLevel = zapcore.CapitalLevelEncoder
		encoder = zapcore.NewConsoleEncoder(encoding)
	}
	redacted := zapcore.Lock(zapcore.AddSync(secrets.Writer(out)))
	if isJournal(out) {
		return zap.New(newJournalCore(encoder, redacted, level))
	}
	return zap.New(zapcore.NewCore(encoder, redacted, level))
}

func levelOf(settings config.Log) zapcore.Level {
	level, _ := zapcore.ParseLevel(settings.Level) // the configuration allows only valid levels
	return level
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
