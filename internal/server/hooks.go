package server

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"gatewayd/internal/gateway/hooks"
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/rest"
)

// maxHookBody is the limit on a hook's request, in bytes. It has room for about ten thousand alerts.
const maxHookBody = 8 << 20

// hookHandler serves POST /hooks/{name}.
type hookHandler struct {
	hooks *hooks.Service
	guard *guard.Guard
	log   *zap.Logger
}

type hookReceipt struct {
	Duplicate bool `json:"duplicate"`
}

func (h hookHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hook := h.hooks.Hook(chi.URLParam(r, "name"))
	if hook == nil {
		rest.Refuse(http.StatusNotFound, "there is no such hook").ServeHTTP(w, r)
		return
	}
	body, refusal := h.readAuthenticated(w, r, hook.Config.Token)
	if refusal != nil {
		guard.Refuse(w, r, refusal)
		return
	}
	isRetry, err := hook.Accept(r.Context(), r.Header, body)
	switch {
	case err == nil:
		rest.Write(w, http.StatusAccepted, hookReceipt{Duplicate: isRetry})
	case errors.Is(err, hooks.ErrBadPayload):
		rest.Refuse(http.StatusBadRequest, "%v", err).ServeHTTP(w, r)
	case errors.Is(err, hooks.ErrTooMany):
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(hook.Config.RateLimit.Every.Seconds()))))
		rest.Refuse(http.StatusTooManyRequests, "%v: send this one again later", err).ServeHTTP(w, r)
	default:
		h.log.Error("a hook's delivery was not stored", zap.Error(err))
		rest.Refuse(http.StatusServiceUnavailable, "the event could not be stored: send it again").ServeHTTP(w, r)
	}
}

// readAuthenticated returns the body of a request that carries the hook's token, or is
// signed with it. The body is read before that is known only if the request has a signature.
func (h hookHandler) readAuthenticated(w http.ResponseWriter, r *http.Request, token string) ([]byte, *rest.Refusal) {
	given, matches := checkSentToken(r, token)
	signature := signatureOf(r.Header)
	if matches || signature == "" {
		if refusal := h.guard.CheckProof(r, given, matches); refusal != nil {
			return nil, refusal
		}
		return readHookBody(w, r)
	}
	body, refusal := readHookBody(w, r)
	if refusal != nil {
		return nil, refusal
	}
	// The guard lets a wrong proof be repeated at no cost, so the proof holds all that could make another guess of it.
	proof := fmt.Sprint(given, signature, r.URL.Path, sha256.Sum256(body))
	return body, h.guard.CheckProof(r, proof, isSigned(r.Header, body, token, time.Now()))
}

func readHookBody(w http.ResponseWriter, r *http.Request) ([]byte, *rest.Refusal) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxHookBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, rest.Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", maxHookBody)
	}
	if err != nil {
		return nil, rest.Refuse(http.StatusRequestTimeout, "the body did not arrive whole")
	}
	return body, nil
}
