// Package hooks brings events from other systems, such as alerts, into a chat: as a readable message, or as a turn of the chat's agent.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// stormNoticeInterval is the least time between two notices that a hook's deliveries are being refused.
const stormNoticeInterval = 10 * time.Minute

var (
	// ErrBadPayload means that a payload is not in its hook's format.
	ErrBadPayload = errors.New("the body cannot be read")
	// ErrTooMany means that a delivery was refused because too many came before it.
	ErrTooMany = errors.New("too many events have come to this hook")
)

var stormNotice = i18n.Phrase{
	English: "The hook %s is sending events faster than I take them, so some are not shown here. Their sender has the full list.",
	Chinese: "钩子 %s 发送事件过快，部分事件不会显示在这里。完整列表请到发送方查看。",
}

// The values of the metric's outcome label.
const (
	accepted   = "accepted"
	duplicate  = "duplicate"
	tooMany    = "too_many"
	badPayload = "bad_payload"
	notStored  = "not_stored"
)

// Service holds the configured hooks. It is safe for concurrent use.
type Service struct {
	store      *store.Store
	bots       bots.Directory
	deliveries *prometheus.CounterVec
	hooks      atomic.Pointer[map[string]*Hook]
}

// NewService returns a service that has no hooks until [Service.Apply].
func NewService(s *store.Store, directory bots.Directory, r prometheus.Registerer) *Service {
	service := &Service{store: s, bots: directory}
	service.deliveries = promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_hook_deliveries_total", Help: "Requests that came to a hook with its token, by outcome.",
	}, []string{"hook", "outcome"})
	service.hooks.Store(&map[string]*Hook{})
	return service
}

// Apply replaces the hooks. One whose settings are unchanged keeps what it has used of its rate limit.
func (s *Service) Apply(configs map[string]Config) {
	hooks := map[string]*Hook{}
	for name, config := range configs {
		if old := s.Hook(name); old != nil && old.Config == config {
			hooks[name] = old
			continue
		}
		hooks[name] = &Hook{
			Config: config, name: name, service: s,
			limiter:      rate.NewLimiter(rate.Every(config.RateLimit.Every), config.RateLimit.Burst),
			stormNotices: rate.NewLimiter(rate.Every(stormNoticeInterval), 1),
		}
		for _, outcome := range []string{accepted, duplicate, tooMany, badPayload, notStored} {
			s.deliveries.WithLabelValues(name, outcome)
		}
	}
	s.hooks.Store(&hooks)
}

// Hook returns the hook with this name, or nil.
func (s *Service) Hook(name string) *Hook { return (*s.hooks.Load())[name] }

// A Hook takes the deliveries of one sender for one chat.
type Hook struct {
	Config       Config
	name         string
	service      *Service
	limiter      *rate.Limiter
	stormNotices *rate.Limiter
}

// Accept commits a delivery, whose token the caller has checked. It reports whether that was a retry of an earlier one.
func (h *Hook) Accept(ctx context.Context, header http.Header, body []byte) (isRetry bool, err error) {
	bot := h.service.bots(chat.BotID(h.Config.Bot))
	if bot == nil {
		h.count(notStored)
		return false, fmt.Errorf("hook %s: the bot %s is not running", h.name, h.Config.Bot)
	}
	span := bot.Tracer.StartHook(ctx, h.Config.Bot, h.name)
	defer span.End()
	ctx = span.Within(ctx)
	d, err := h.newDelivery(ctx, bot, header, body)
	if err == nil {
		err = h.service.store.Write(ctx, d.save)
	}
	var outcome string
	switch {
	case err == nil:
		outcome = accepted
	case errors.Is(err, store.ErrDuplicate):
		outcome = duplicate
		err = nil
	case errors.Is(err, ErrBadPayload):
		outcome = badPayload
	case errors.Is(err, ErrTooMany):
		outcome = tooMany
		h.reportStorm(ctx, d)
	default:
		outcome = notStored
		err = fmt.Errorf("hook %s: %w", h.name, err)
	}
	h.count(outcome)
	span.SetOutcome(outcome)
	if err != nil {
		span.Fail(outcome)
	}
	return outcome == duplicate, err
}

func (h *Hook) count(outcome string) { h.service.deliveries.WithLabelValues(h.name, outcome).Inc() }

// reportStorm tells the chat that a delivery was refused, unless it has been told lately.
func (h *Hook) reportStorm(ctx context.Context, d *delivery) {
	if !h.stormNotices.Allow() {
		return
	}
	log := d.bot.Log.With(zap.String("hook", h.name))
	log.Warn("refusing a hook's deliveries, because too many have come")
	notice := d.pack(stormNotice.In(d.language, i18n.Quote(h.name)))
	if err := h.service.store.Write(ctx, func(tx *store.Tx) error { return tx.Enqueue(notice) }); err != nil {
		log.Warn("cannot tell the chat of a hook's refused deliveries", zap.Error(err))
	}
}

func (h *Hook) sender() chat.Person { return chat.Person{ID: chat.HookID(h.name), Name: h.name} }
