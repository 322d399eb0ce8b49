package drive

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
)

// maxAttempts is how often an app's call is made while Feishu answers that it is busy.
const maxAttempts = 8

// The pauses add up to more than a minute, because the wiki's limits are counted by the minute.
var retryBackoff = outbound.Backoff{First: time.Second, Max: 30 * time.Second}

// AsApp returns a caller with the app's own token. It sees only the documents and spaces to which the app has been added.
func AsApp(client *api.Client) Caller { return appCaller{client} }

type appCaller struct{ client *api.Client }

func (a appCaller) Call(ctx context.Context, r Request, data any) error {
	return retryWhileBusy(ctx, func() error { return a.client.CallAsApp(ctx, r.forClient(), data) })
}

func (a appCaller) Download(ctx context.Context, r Request, w io.Writer, limit int64) error {
	return retryWhileBusy(ctx, func() error { return a.client.DownloadAsApp(ctx, r.forClient(), w, limit) })
}

func (r Request) forClient() api.UserRequest {
	return api.UserRequest{Method: r.Method, Path: r.Path, Query: r.Query, Body: r.Body}
}

// retryWhileBusy repeats a call that Feishu has turned away for now without applying it. It gives up early if ctx would end first.
func retryWhileBusy(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		refusal, ok := errors.AsType[*api.Error](err)
		busy := ok && (refusal.Status == http.StatusTooManyRequests || api.HasCode(err, 99991400, 90217, 1254290, 1254607))
		if !busy || n == maxAttempts {
			return err
		}
		pause := max(refusal.RetryAfter, retryBackoff.After(n))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
			return err
		}
		if !outbound.Sleep(ctx, pause) {
			return err
		}
	}
}
