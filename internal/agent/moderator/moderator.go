// Package moderator applies an agent's moderation rules to requests, tool results and answers.
package moderator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/moderation"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

// Direction says whether a text is on its way to a model or comes from one. It is also a metric label.
type Direction string

// The directions.
const (
	In  Direction = "in"
	Out Direction = "out"
)

// Metrics are shared by all moderators.
type Metrics struct{ verdicts *prometheus.CounterVec }

// NewMetrics registers the moderators' metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	return &Metrics{verdicts: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_moderation_verdicts_total", Help: "Texts that moderation blocked, or on which its service gave no verdict.",
	}, []string{"agent", "direction", "rule"})}
}

// Options configure a [Moderator].
type Options struct {
	Agent   string
	Config  Config
	Log     *zap.Logger
	Metrics *Metrics
}

// Moderator holds one agent's rules. It is safe for concurrent use.
type Moderator struct {
	options Options
	masker  moderation.Masker
	words   *moderation.Words
	service *service // nil without a URL
}

// New reads the list of words and returns a moderator. It returns nil if the configuration has no rule.
func New(o Options) (*Moderator, error) {
	c := o.Config
	if len(c.Mask) == 0 && len(c.BlockWords) == 0 && c.BlockWordsFile == "" && c.URL == "" {
		return nil, nil
	}
	inFile, err := c.wordsInFile()
	if err != nil {
		return nil, fmt.Errorf("block_words_file: %w", err)
	}
	m := &Moderator{options: o, masker: c.Masker(), words: moderation.NewWords(slices.Concat(c.BlockWords, inFile))}
	if c.URL != "" {
		m.service = newService(o.Agent, c)
	}
	for _, rule := range []transcript.Rule{transcript.RuleWords, transcript.RuleService, transcript.RuleServiceFailed} {
		m.counter(In, rule)
		m.counter(Out, rule)
	}
	return m, nil
}

// Probe asks the service about a harmless text, and returns why it gave no verdict.
func Probe(ctx context.Context, agent string, config Config) error {
	_, _, err := newService(agent, config).ask(ctx, In, "Hello")
	return err
}

// A Review follows the texts of one entry through a moderator, and collects what was done to them.
type Review struct {
	moderator *Moderator
	record    transcript.Moderation
}

// NewReview begins a review.
func (m *Moderator) NewReview() *Review { return &Review{moderator: m} }

// Mask returns a text without the personal data that the rules name.
func (r *Review) Mask(text string) string {
	text, kinds := r.moderator.masker.Mask(text)
	for _, kind := range kinds {
		if !slices.Contains(r.record.Masked, string(kind)) {
			r.record.Masked = append(r.record.Masked, string(kind))
		}
	}
	return text
}

// Blocks reports whether a masked text must not pass. It may wait for the service.
func (r *Review) Blocks(ctx context.Context, direction Direction, text string) bool {
	m := r.moderator
	rule, match := m.check(ctx, direction, text)
	if rule == "" {
		return false
	}
	if ctx.Err() == nil {
		m.counter(direction, rule).Inc()
	}
	if rule == transcript.RuleServiceFailed && m.options.Config.FailOpen && ctx.Err() == nil {
		return false
	}
	r.record.Rule = rule
	r.record.Match = match
	return true
}

// Record returns what the review has masked and blocked, or nil if that is nothing.
func (r *Review) Record() *transcript.Moderation {
	if r.record.Rule == "" && r.record.Masked == nil {
		return nil
	}
	return &r.record
}

// check returns the rule that objects to a text and what it matched, or no rule.
func (m *Moderator) check(ctx context.Context, direction Direction, text string) (rule transcript.Rule, match string) {
	if word := m.words.Find(text); word != "" {
		return transcript.RuleWords, word
	}
	if m.service == nil || strings.TrimSpace(text) == "" {
		return "", ""
	}
	span := tracing.StartModeration(ctx, string(direction))
	defer span.End()
	flagged, categories, err := m.service.ask(ctx, direction, text)
	switch {
	case err != nil:
		span.Fail(string(transcript.RuleServiceFailed))
		if ctx.Err() == nil {
			m.options.Log.Warn("the moderation service gave no verdict", zap.String("agent", m.options.Agent), zap.Error(err))
		}
		return transcript.RuleServiceFailed, ""
	case flagged:
		span.SetOutcome("flagged")
		return transcript.RuleService, categories
	}
	return "", ""
}

func (m *Moderator) counter(direction Direction, rule transcript.Rule) prometheus.Counter {
	return m.options.Metrics.verdicts.WithLabelValues(m.options.Agent, string(direction), string(rule))
}
