package feishu

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
)

// maxCallsInFlight bounds the calls of all syncs together. Each sync makes one at a time.
const maxCallsInFlight = 8

// Apps makes the callers with which sources read. They are apart from the bots' own clients, so that a sync
// needs no connected bot and its rate limits never hold back an answer. A process has one Apps, which needs no closing.
type Apps struct {
	pool *executor.Renewable
	http *http.Client
	// Feishu allows an app 100 calls a minute to each API of the wiki, and 5 a second to most
	// others. These pacers leave a part of that to people's tools and to answers to comments.
	wikiPacer, otherPacer *platforms.Pacer
}

// NewApps returns an Apps. It makes no call.
func NewApps() *Apps {
	pool := executor.NewRenewable(executor.Options{Workers: maxCallsInFlight})
	pool.Arm(context.Background())
	return &Apps{
		pool: pool, http: outbound.NewHTTPClient(maxCallsInFlight),
		wikiPacer:  platforms.NewPacer(platforms.Rate{PerSecond: 1, Burst: 10}),
		otherPacer: platforms.NewPacer(platforms.Rate{PerSecond: 3, Burst: 1}),
	}
}

// Caller returns a caller with an app's own token. If paced is set, all such callers of the app together stay under its rate limits.
func (a *Apps) Caller(app api.App, paced bool, metrics *platforms.BotMetrics) drive.Caller {
	client := api.NewClient(api.Options{App: app, Pool: a.pool, HTTP: a.http, Log: zap.NewNop(), Metrics: metrics})
	caller := appCaller{next: drive.AsApp(client), app: app.ID}
	if paced {
		caller.wikiPacer = a.wikiPacer
		caller.otherPacer = a.otherPacer
	}
	return caller
}

// An appCaller paces an app's calls, and names the scope that a refused one lacks.
type appCaller struct {
	next                  drive.Caller
	app                   string
	wikiPacer, otherPacer *platforms.Pacer // nil without pacing
}

func (c appCaller) Call(ctx context.Context, r drive.Request, data any) error {
	return c.send(ctx, r, func() error { return c.next.Call(ctx, r, data) })
}

func (c appCaller) Download(ctx context.Context, r drive.Request, w io.Writer, limit int64) error {
	return c.send(ctx, r, func() error { return c.next.Download(ctx, r, w, limit) })
}

func (c appCaller) send(ctx context.Context, r drive.Request, call func() error) error {
	pacer := c.otherPacer
	if strings.HasPrefix(r.Path, "/wiki/") {
		pacer = c.wikiPacer
	}
	if err := pacer.Wait(ctx, c.app+" "+r.Scope); err != nil {
		return err
	}
	err := call()
	if api.HasCode(err, api.CodeAppLacksScope) {
		// Feishu's error is not wrapped. Package drive would put a note in place of an
		// embedded table, and that note would stay in the index after the scope is granted.
		return fmt.Errorf("the app lacks the tenant scope %s; grant it in the developer console and publish a version", r.Scope)
	}
	return err
}
