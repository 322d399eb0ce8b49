// Package api serves /api/v1, as openapi.yaml describes it. The guard has checked each route's right before a request gets here.
package api

import (
	"context"
	_ "embed"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

const (
	requestTimeout = 20 * time.Second
	erasureTimeout = 10 * time.Minute
	// transferTimeout is for a request that carries files, in either direction.
	transferTimeout = 10 * time.Minute
)

//go:embed openapi.yaml
var openAPIFile []byte

// API serves the routes. Its exported fields must be set before Routes is called.
type API struct {
	Version string
	Started time.Time
	Gateway *gateway.Gateway
	Store   *store.Store
	WebChat WebChat
	Meter   func() Meter
	Log     *zap.Logger
	// Knowledge returns the bases that are configured now.
	Knowledge func() knowledge.Library

	streams atomic.Int64
	reads   recentReads
}

// Routes adds the routes to r.
func (a *API) Routes(r guard.Router) {
	r.Get("/openapi.yaml", guard.Authenticated, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPIFile) // it fails only if the client has gone
	})
	r.Get("/session", guard.Authenticated, a.handle(a.session))
	r.Get("/overview", guard.View, a.handle(a.overview))
	r.Get("/bots", guard.View, a.handle(a.bots))
	r.Get("/agents", guard.View, a.handle(a.agents))
	r.Get("/activity", guard.View, a.handle(a.activity))
	r.Get("/usage", guard.View, a.handle(a.usage))
	r.Get("/feedback", guard.View, a.handle(a.feedback))
	r.Get("/feedback/turns", guard.Operate, a.handle(a.poorlyRatedTurns))
	r.Get("/prompts/{version}", guard.Operate, a.handle(a.prompt))
	r.Get("/audit", guard.Govern, a.handle(a.audit))
	r.Get("/knowledge", guard.Administer, a.handle(a.knowledgeBases))
	r.Get("/knowledge/search", guard.Administer, a.handle(a.searchKnowledge))

	r.Get("/names", guard.Operate, a.handle(a.names))
	r.Get("/conversations", guard.Operate, a.handle(a.conversations))
	r.Get("/conversations/{id}", guard.Operate, a.handle(a.conversation))
	r.Get("/conversations/{id}/transcript", guard.Operate, a.handle(a.transcript))
	r.Get("/conversations/{id}/tasks", guard.Operate, a.handle(a.tasks))
	r.Post("/conversations/{id}/stop", guard.Operate, a.handle(a.stop))
	r.Post("/conversations/{id}/fork", guard.Operate, a.handle(a.fork))
	r.Post("/conversations/{id}/truncate", guard.Operate, a.handle(a.truncate))

	r.Get("/unanswered", guard.Operate, a.handle(a.unanswered))
	r.Get("/undelivered", guard.Operate, a.handle(a.undelivered))
	r.Post("/undelivered/{id}/resend", guard.Operate, a.handle(a.resend))
	r.Post("/undelivered/{id}/dismiss", guard.Operate, a.handle(a.dismiss))
	r.Get("/waiting", guard.Operate, a.handle(a.waiting))
	r.Get("/approvals", guard.Operate, a.handle(a.approvals))
	r.Post("/approvals/{id}", guard.Operate, a.handle(a.decideApproval))
	r.Get("/admissions", guard.Operate, a.handle(a.accessRecords))
	r.Post("/admissions", guard.Operate, a.handle(a.decideAccess))
	r.Get("/erasures/preview", guard.Govern, a.handle(a.previewErasure))
	r.Post("/erasures", guard.Govern, a.handle(a.erase))
	r.Post("/messages", guard.Send, a.handle(a.postMessage))

	r.Get("/chats/{chat}/messages", guard.Chat, a.handle(a.chatMessages))
	r.Post("/chats/{chat}/messages", guard.Chat, formOrJSON(a.handleWithin(transferTimeout, a.postChatForm), a.handle(a.postChatMessage)))
	r.Post("/chats/{chat}/presses", guard.Chat, a.handle(a.pressButton))
	r.Get("/chats/{chat}/events", guard.Chat, a.events)
	r.Get("/chats/{chat}/files/{id}", guard.Chat, a.handleWithin(transferTimeout, a.downloadFile))
	r.Get("/chats/{chat}/files/{id}/{index}", guard.Chat, a.handleWithin(transferTimeout, a.downloadAttachment))
}

// A handler returns a body for JSON, nil for none, or an [http.Handler] that writes the response itself.
type handler func(*request) (any, error)

// handle adapts a handler to net/http, with the usual time limit on the request.
func (a *API) handle(h handler) http.HandlerFunc { return a.handleWithin(requestTimeout, h) }

func (a *API) handleWithin(timeout time.Duration, h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		body, err := h(&request{Request: r.WithContext(ctx), w: w, db: a.Store.Read(ctx)})
		if err != nil {
			body = a.refusal(r, err)
		}
		rest.AllowWriting(w)
		switch body := body.(type) {
		case nil:
			w.WriteHeader(http.StatusNoContent)
		case http.Handler:
			body.ServeHTTP(w, r)
		default:
			rest.Write(w, http.StatusOK, body)
		}
	}
}

// refusal turns an error into a response. An error that is not known to be safe to show is only logged.
func (a *API) refusal(r *http.Request, err error) *rest.Refusal {
	if refusal, ok := errors.AsType[*rest.Refusal](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return rest.Refuse(http.StatusNotFound, "there is none with this id")
	case errors.Is(err, gateway.ErrNoSuchBot):
		return rest.Refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, gateway.ErrNoSuchEntry):
		return rest.Refuse(http.StatusBadRequest, "%v", err)
	case errors.Is(err, gateway.ErrBusy), errors.Is(err, gateway.ErrChanged), errors.Is(err, approvals.ErrSettled), errors.Is(err, store.ErrKeyReused):
		return rest.Refuse(http.StatusConflict, "%v", err)
	case errors.Is(err, approvals.ErrAskerOnly):
		return rest.Refuse(http.StatusForbidden, "%v", err)
	case errors.Is(err, executor.ErrShuttingDown):
		return rest.Refuse(http.StatusServiceUnavailable, "the daemon is shutting down: try again")
	}
	a.logFailure(r, err)
	return rest.Refuse(http.StatusServiceUnavailable, "the store failed or took too long, and the daemon's log has the cause: try again")
}

func (a *API) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil { // an error after the client has left is not worth logging
		a.Log.Error("an API request failed", zap.String("path", r.URL.Path), zap.Error(err))
	}
}
