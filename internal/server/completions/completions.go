// Package completions serves agents as the models of OpenAI's chat-completions protocol, under /v1.
package completions

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/transcript"
)

// Service holds what the routes work with.
type Service struct {
	Started time.Time
	Gateway *gateway.Gateway
	Log     *zap.Logger

	open atomic.Int64
}

// Routes adds the routes to r.
func (s *Service) Routes(r chi.Router) {
	r.Get("/models", s.listModels)
	r.Get("/models/{name}", s.showModel)
	r.Post("/chat/completions", s.complete)
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func (s *Service) model(name string) model {
	return model{ID: name, Object: "model", Created: s.Started.Unix(), OwnedBy: "gatewayd"}
}

func (s *Service) listModels(w http.ResponseWriter, _ *http.Request) {
	list := struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{Object: "list"}
	for _, name := range slices.Sorted(maps.Keys(s.Gateway.Bot(chat.Web).Agents)) {
		list.Data = append(list.Data, s.model(name))
	}
	rest.Write(w, http.StatusOK, list)
}

func (s *Service) showModel(w http.ResponseWriter, r *http.Request) {
	name := chi.URLParam(r, "name")
	if s.Gateway.Bot(chat.Web).Agents[name] == nil {
		noSuchModel(name).ServeHTTP(w, r)
		return
	}
	rest.Write(w, http.StatusOK, s.model(name))
}

func noSuchModel(name string) *rest.Refusal {
	return rest.Refuse(http.StatusNotFound, "no agent is named %.100q: /v1/models lists them", name)
}

func (s *Service) complete(w http.ResponseWriter, r *http.Request) {
	defer s.open.Add(-1)
	if s.open.Add(1) > turns.MaxStatelessTurns {
		rest.Refuse(http.StatusTooManyRequests, "%d completions are running already", turns.MaxStatelessTurns).ServeHTTP(w, r)
		return
	}
	var req request
	visit, refusal := s.read(w, r, &req)
	if refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	// OpenAI's clients repeat a failed call unasked, and that would run the agent's tools again.
	w.Header().Set("X-Should-Retry", "false")
	answer := completion{ID: "chatcmpl-" + rand.Text(), Created: time.Now().Unix(), Model: req.Model}
	if req.Stream {
		s.stream(w, r, visit, answer, req.StreamOptions.IncludeUsage)
		return
	}
	visit.Writing = func(string) {}
	farewell, refusal := s.visit(r.Context(), visit)
	if rest.AllowWriting(w); refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	answer.Object, answer.Usage = "chat.completion", usageOf(farewell)
	answer.Choices = []choice{{Message: &content{Role: "assistant", Content: farewell.Answer}, FinishReason: finishReason(farewell)}}
	rest.Write(w, http.StatusOK, answer)
}

func (s *Service) read(w http.ResponseWriter, r *http.Request, req *request) (turns.StatelessTurn, *rest.Refusal) {
	if refusal := rest.ReadOpen(w, r, maxBody, req); refusal != nil {
		return turns.StatelessTurn{}, refusal
	}
	visit, err := req.visit()
	visit.Bot, visit.Chat = s.Gateway.Bot(chat.Web), chat.ChatID(req.Model+".v1")
	switch {
	case err != nil:
		return visit, rest.Refuse(http.StatusBadRequest, "%v", err)
	case visit.Bot.Agents[req.Model] == nil:
		return visit, noSuchModel(req.Model)
	}
	return visit, nil
}

// visit refuses unless the agent had a last word: an answer, or closing words on how far it got.
func (s *Service) visit(ctx context.Context, v turns.StatelessTurn) (turns.StatelessResult, *rest.Refusal) {
	f, err := s.Gateway.RunStateless(ctx, v)
	switch {
	case errors.Is(err, executor.ErrShuttingDown):
		return f, rest.Refuse(http.StatusServiceUnavailable, "the daemon is shutting down")
	case err != nil:
		if ctx.Err() == nil {
			s.Log.Error("a completion failed", zap.Error(err))
		}
		return f, rest.Refuse(http.StatusInternalServerError, "the turn was cut off, and the daemon's log has the cause")
	case f.Outcome == transcript.Failed:
		return f, rest.Refuse(http.StatusBadGateway, "the agent's model failed: %s", f.Cause)
	case f.Answer != "":
		return f, nil
	}
	switch f.Outcome {
	case transcript.OutOfTokens:
		return f, rest.Refuse(http.StatusTooManyRequests, "the agent's budget %s is spent", f.Cause)
	case transcript.OutOfRoom:
		return f, rest.Refuse(http.StatusBadRequest, "the messages exceed the model's maximum context length, even when summarised")
	case transcript.SetAside:
		return f, rest.Refuse(http.StatusBadRequest, "the agent's model refuses these messages: %s", f.Cause)
	case transcript.OutOfTime:
		return f, rest.Refuse(http.StatusGatewayTimeout, "the agent's turn_timeout ran out")
	}
	return f, rest.Refuse(http.StatusBadGateway, "the turn ended with no answer: %s", f.Outcome)
}
