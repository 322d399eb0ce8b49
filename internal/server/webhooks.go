package server

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/guard"
)

// Webhooks finds the handler of a bot's signed events, or nil if the bot takes no webhooks.
type Webhooks interface {
	Webhook(bot chat.BotID) http.Handler
}

// mountWebhooks adds POST /webhooks/{bot}. Each adapter authenticates its own events.
func mountWebhooks(r guard.Router, webhooks Webhooks) {
	r.Post("/webhooks/{bot}", guard.Public, func(w http.ResponseWriter, req *http.Request) {
		handler := webhooks.Webhook(chat.BotID(chi.URLParam(req, "bot")))
		if handler == nil {
			handler = http.NotFoundHandler()
		}
		handler.ServeHTTP(w, req)
	})
}
