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
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/transcript"
)

// Service serves the routes. Its exported fields must be set before Routes is called.
type Service struct {
	Started time.Time
	Gateway *gateway.Gateway
	Log     *zap.Logger

	running atomic.Int64
}

// Routes adds the routes to r.
func (s *Service) Routes(r guard.Router) {
	r.Get("/models", guard.Complete, s.listModels)
	r.Get("/models/{name}", guard.Complete, s.showModel)
	r.Post("/chat/completions", guard.Complete, s.complete)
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
	running := s.running.Add(1)
	defer s.running.Add(-1)
	if running > turns.MaxStatelessTurns {
		rest.Refuse(http.StatusTooManyRequests, "%d completions are running already", turns.MaxStatelessTurns).ServeHTTP(w, r)
		return
	}
	share, decoding, err := s.takeShares(w, r)
	if err != nil {
		return // the client has gone
	}
	defer share.Release()
	defer decoding.Release()
	var req request
	turn, refusal := s.readRequest(w, r, &req)
	if refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	turn.Share = share
	turn.Decoding = decoding
	// OpenAI's clients repeat a failed call unasked, and that would run the agent's tools again.
	w.Header().Set("X-Should-Retry", "false")
	answer := completion{ID: "chatcmpl-" + rand.Text(), Created: time.Now().Unix(), Model: req.Model}
	if req.Stream {
		s.stream(w, r, turn, answer, req.StreamOptions.IncludeUsage)
		return
	}
	turn.OnText = func(string) {}
	result, refusal := s.run(r.Context(), turn)
	rest.AllowWriting(w)
	if refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	answer.Object = "chat.completion"
	answer.Usage = usageOf(result)
	answer.Choices = []choice{{Message: &content{Role: "assistant", Content: result.Answer}, FinishReason: finishReason(result)}}
	rest.Write(w, http.StatusOK, answer)
}

func (s *Service) readRequest(w http.ResponseWriter, r *http.Request, req *request) (turns.StatelessTurn, *rest.Refusal) {
	if refusal := rest.ReadOpen(w, r, maxBody, req); refusal != nil {
		return turns.StatelessTurn{}, refusal
	}
	turn, err := req.statelessTurn()
	turn.Bot = s.Gateway.Bot(chat.Web)
	turn.Sender = guard.PrincipalOf(r).Person
	turn.Chat = chat.ChatID(req.Model + ".v1")
	switch {
	case err != nil:
		return turn, rest.Refuse(http.StatusBadRequest, "%v", err)
	case turn.Bot.Agents[req.Model] == nil:
		return turn, noSuchModel(req.Model)
	}
	return turn, nil
}

// run runs the turn. It returns a refusal unless the agent wrote an answer, or a closing message on how far it got.
func (s *Service) run(ctx context.Context, turn turns.StatelessTurn) (turns.StatelessResult, *rest.Refusal) {
	result, err := s.Gateway.RunStateless(ctx, turn)
	switch {
	case errors.Is(err, executor.ErrShuttingDown):
		return result, rest.Refuse(http.StatusServiceUnavailable, "the daemon is shutting down")
	case err != nil:
		if ctx.Err() == nil {
			s.Log.Error("a completion failed", zap.Error(err))
		}
		return result, rest.Refuse(http.StatusInternalServerError, "the turn was cut off, and the daemon's log has the cause")
	case result.Outcome == transcript.Failed:
		return result, rest.Refuse(http.StatusBadGateway, "the agent's model failed: %s", result.Cause)
	case result.Outcome == transcript.Blocked && result.Cause == string(transcript.RuleServiceFailed):
		return result, rest.Refuse(http.StatusServiceUnavailable, "the moderation service gave no verdict")
	case result.Answer != "":
		return result, nil
	}
	switch result.Outcome {
	case transcript.OutOfTokens:
		return result, rest.Refuse(http.StatusTooManyRequests, "the agent's budget %s is spent", result.Cause)
	case transcript.Blocked:
		return result, rest.Refuse(http.StatusBadRequest, "the messages are blocked by the agent's moderation: %s", result.Cause)
	case transcript.OutOfRoom:
		return result, rest.Refuse(http.StatusBadRequest, "the messages exceed the model's maximum context length, even when summarised")
	case transcript.SetAside:
		return result, rest.Refuse(http.StatusBadRequest, "the agent's model refuses these messages: %s", result.Cause)
	case transcript.OutOfTime:
		return result, rest.Refuse(http.StatusGatewayTimeout, "the agent's turn_timeout ran out")
	}
	return result, rest.Refuse(http.StatusBadGateway, "the turn ended with no answer: %s", result.Outcome)
}
