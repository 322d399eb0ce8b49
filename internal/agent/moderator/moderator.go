// Package moderator applies an agent's moderation rules to requests, tool results and answers.
package moderator

import (
	"cmp"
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

// Moderator holds one agent's rules, or those of several that all apply. It is safe for concurrent use.
type Moderator struct{ ruleSets []*ruleSet }

// A ruleSet is one agent's rules.
type ruleSet struct {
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
	s := &ruleSet{options: o, masker: c.Masker(), words: moderation.NewWords(slices.Concat(c.BlockWords, inFile))}
	if c.URL != "" {
		s.service = newService(o.Agent, c)
	}
	for _, rule := range []transcript.Rule{transcript.RuleWords, transcript.RuleService, transcript.RuleServiceFailed} {
		s.counter(In, rule)
		s.counter(Out, rule)
	}
	return &Moderator{ruleSets: []*ruleSet{s}}, nil
}

// Join returns a moderator that applies the rules of both. Either may be nil.
func Join(a, b *Moderator) *Moderator {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &Moderator{ruleSets: slices.Concat(a.ruleSets, b.ruleSets)}
}

// Probe asks the service about a harmless text, and returns why it gave no verdict.
func Probe(ctx context.Context, agent string, config Config) error {
	_, _, err := newService(agent, config).ask(ctx, In, "Hello")
	return err
}

// Mask returns a text without the personal data that the rules name.
func (m *Moderator) Mask(text string) string { return m.NewReview().Mask(text) }

// A Review follows the texts of one entry through a moderator, and collects what was done to them.
type Review struct {
	moderator *Moderator
	record    transcript.Moderation
}

// NewReview begins a review.
func (m *Moderator) NewReview() *Review { return &Review{moderator: m} }

// Mask is [Moderator.Mask], and records the kinds of data that it has masked.
func (r *Review) Mask(text string) string {
	for _, s := range r.moderator.ruleSets {
		var kinds []moderation.Kind
		text, kinds = s.masker.Mask(text)
		for _, kind := range kinds {
			if !slices.Contains(r.record.Masked, string(kind)) {
				r.record.Masked = append(r.record.Masked, string(kind))
			}
		}
	}
	return text
}

// Blocks reports whether a masked text must not pass. It may wait for the service.
func (r *Review) Blocks(ctx context.Context, direction Direction, text string) bool {
	for _, s := range r.moderator.ruleSets {
		rule, match := s.check(ctx, direction, text)
		if rule == "" {
			continue
		}
		if ctx.Err() == nil {
			s.counter(direction, rule).Inc()
		}
		if rule == transcript.RuleServiceFailed && s.options.Config.FailOpen && ctx.Err() == nil {
			continue
		}
		r.record.Rule = rule
		r.record.Match = match
		return true
	}
	return false
}

// Record returns what the review has masked and blocked, or nil if that is nothing.
func (r *Review) Record() *transcript.Moderation {
	if r.record.Rule == "" && r.record.Masked == nil {
		return nil
	}
	return &r.record
}

// check returns the rule that objects to a text and what it matched, or no rule.
func (s *ruleSet) check(ctx context.Context, direction Direction, text string) (rule transcript.Rule, match string) {
	if word := s.words.Find(text); word != "" {
		return transcript.RuleWords, word
	}
	if s.service == nil || strings.TrimSpace(text) == "" {
		return "", ""
	}
	span := tracing.StartModeration(ctx, string(direction))
	defer span.End()
	flagged, categories, err := s.service.ask(ctx, direction, text)
	switch {
	case err != nil:
		span.Fail(string(transcript.RuleServiceFailed))
		if ctx.Err() == nil {
			s.options.Log.Warn("the moderation service gave no verdict", zap.String("agent", s.options.Agent), zap.Error(err))
		}
		return transcript.RuleServiceFailed, ""
	case flagged:
		span.SetOutcome("flagged")
		return transcript.RuleService, categories
	}
	return "", ""
}

func (s *ruleSet) counter(direction Direction, rule transcript.Rule) prometheus.Counter {
	return s.options.Metrics.verdicts.WithLabelValues(s.options.Agent, string(direction), string(rule))
}
