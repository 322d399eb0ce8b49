// Package feishu translates between Feishu (or Lark) and package chat.
//
// Events arrive over the socket or the webhook. The receiver decodes them and hands them to the gateway.
// Calls to Feishu go through package api. Receiving and sending both report their problems to health.
//
// A preview saves its state before it shows anything. [Adapter.Split] turns that state into
// parts, so the outbox finishes or removes a live card, and does so even after a crash.
package feishu

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

// Options are what an [Adapter] is made from. All but DirectChat are required.
type Options struct {
	Bot    chat.BotID
	Config Config
	// Pacing keeps sends under the platform's published rates.
	Pacing bool
	// Visibility says which further scopes the bot needs. Only the doctor checks them.
	Visibility Visibility
	// ToolScopes are the user scopes of each tool that works as the asker. Only the doctor checks them.
	ToolScopes map[string][]string
	// KnowledgeScopes are the tenant scopes with which the app reads knowledge bases. Only the doctor checks them.
	KnowledgeScopes []string
	// DirectChat returns the address of an answer to a person's last direct message, if there has been one.
	DirectChat  func(context.Context, chat.UserID) (_ chat.Address, found bool)
	Log         *zap.Logger
	Metrics     *platforms.Metrics
	PoolMetrics *executor.Metrics
}

// Adapter is one bot on Feishu. It implements [chat.Adapter], all of that
// package's optional interfaces, and [net/http.Handler] for its webhook.
type Adapter struct {
	platforms.Lifecycle

	config          Config
	visibility      Visibility
	toolScopes      map[string][]string
	knowledgeScopes []string
	log             *zap.Logger
	metrics         *platforms.BotMetrics
	health          *health
	client          *client
	identity        *identity
	directory       *directory
	supervisor      *supervisor
	previewLimiter  *rate.Limiter // nil without pacing

	// Losing an entry of these caches costs a few calls at most.
	partFailures *platforms.Cache[string, int]      // by part key
	cleanedUp    *platforms.Cache[string, struct{}] // by part key
	recalled     *platforms.Cache[chat.MessageID, struct{}]

	receiving      atomic.Pointer[receiver]           // nil while the bot accepts no events
	seenSignatures *platforms.Cache[string, struct{}] // of the webhook requests that have been handled
	refusalLog     rate.Sometimes
}

// client adds the adapter's own calls, such as sending a message, to the API client.
type client struct {
	*api.Client
	log               *zap.Logger
	directChat        func(context.Context, chat.UserID) (chat.Address, bool)
	directSendWarning rate.Sometimes
}

// New returns an adapter that is not yet connected. It makes no call.
func New(o Options) *Adapter {
	a := &Adapter{
		config:          o.Config,
		log:             o.Log.With(zap.String("bot", string(o.Bot))),
		metrics:         o.Metrics.Bot(o.Bot, api.Operations()...),
		visibility:      o.Visibility,
		toolScopes:      o.ToolScopes,
		knowledgeScopes: o.KnowledgeScopes,
		partFailures:    platforms.NewCache[string, int](time.Hour),
		cleanedUp:       platforms.NewCache[string, struct{}](time.Hour),
		recalled:        platforms.NewCache[chat.MessageID, struct{}](staleAge),

		seenSignatures: platforms.NewCache[string, struct{}](replayWindow + clockSkew),
		refusalLog:     rate.Sometimes{Interval: time.Minute},
	}
	pool := executor.NewRenewable(executor.Options{Name: "bot:" + string(o.Bot), Workers: api.MaxCallsInFlight, Metrics: o.PoolMetrics})
	a.health = newHealth(a.log, a.metrics)
	httpClient := outbound.NewHTTPClient(api.MaxCallsInFlight)
	a.client = &client{log: a.log, directChat: o.DirectChat, directSendWarning: rate.Sometimes{Interval: time.Hour}}
	a.client.Client = api.NewClient(api.Options{
		App:     o.Config.App(),
		Pool:    pool,
		HTTP:    httpClient,
		Log:     a.log,
		Metrics: a.metrics,
		Pacing:  o.Pacing,
		OnToken: a.health.recordToken,
	})
	a.identity = newIdentity(a.client, a.health)
	a.directory = newDirectory(a.client)
	a.supervisor = newSupervisor(o.Config, a.client, a.health, a.metrics)
	if o.Pacing {
		a.previewLimiter = rate.NewLimiter(8, 16) // all previews together get about half of one API's rate
	}
	a.Lifecycle = platforms.Lifecycle{Pool: pool, HTTP: httpClient, Listen: a.listen}
	return a
}

func (a *Adapter) listen(ctx context.Context, sink chat.Sink) platforms.Listener {
	r := &receiver{
		sink:      sink,
		identity:  a.identity,
		directory: a.directory,
		recalled:  a.recalled,
		log:       a.log,
		metrics:   a.metrics,
	}
	a.receiving.Store(r)
	return platforms.Listener{
		Run: func() {
			var wg sync.WaitGroup
			wg.Go(func() { a.identity.lookUp(ctx) })
			wg.Go(func() { a.watchCredentials(ctx) })
			a.receiveEvents(ctx, r)
			wg.Wait()
		},
		Drain: func(ctx context.Context) {
			a.receiving.Store(nil)
			r.drain(ctx)
		},
	}
}

// receiveEvents lets events reach r until ctx ends. In webhook mode there is nothing to dial, so it only reports the bot as connected.
func (a *Adapter) receiveEvents(ctx context.Context, r *receiver) {
	if a.config.Mode != modeWebhook {
		a.supervisor.keepConnected(ctx, r, func() {
			a.identity.retryNow()
			r.sink.Resumed()
		})
		return
	}
	a.health.markConnected()
	r.sink.Resumed()
	<-ctx.Done()
	a.health.markDisconnected()
}

// Client returns the client with which the adapter calls Feishu.
func (a *Adapter) Client() *api.Client { return a.client.Client }

// Problems lists what keeps the bot from receiving or sending now.
func (a *Adapter) Problems() []string { return a.health.problems() }

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{Name: "Feishu (Lark)", Rendering: chat.FullMarkdown}
}
