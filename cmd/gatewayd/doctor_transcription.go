package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
)

// silenceHeader begins a WAV file of one second: 16,000 samples of 16 bits in one channel.
const silenceHeader = "RIFF\x24\x7d\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00" +
	"data\x00\x7d\x00\x00"

// transcribes reports whether an agent sends its voice notes to the model, directly or as a fallback.
func transcribes(cfg *config.Config, model string) bool {
	var used []string
	for _, agent := range cfg.Agents {
		used = append(used, agent.TranscriptionModel)
	}
	return slices.Contains(withFallbacks(cfg, used), model)
}

// transcriptionDiagnostic has a model transcribe a second of silence, with its first key.
func (d *daemon) transcriptionDiagnostic(cfg *config.Config, name string) diagnostic {
	return diagnostic{"model " + name, func(ctx context.Context) []chat.Finding {
		const subject = "transcription"
		model, closeModel := d.isolatedModel(name, cfg.Models[name], 0)
		defer closeModel()
		silence := bytes.NewReader(append([]byte(silenceHeader), make([]byte, 32000)...))
		started := time.Now()
		if _, err := model.Transcribe(ctx, io.NewSectionReader(silence, 0, silence.Size())); err != nil {
			return []chat.Finding{modelFailure(subject, err)}
		}
		took := time.Since(started).Round(time.Millisecond)
		return []chat.Finding{{Subject: subject, Detail: fmt.Sprintf("%s answered in %s", cfg.Models[name].Name, took)}}
	}}
}
