package server

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
)

// Webhooks finds the handler of a bot's signed events, or nil if the bot takes no webhooks.
type Webhooks interface {
	Webhook(bot chat.BotID) http.Handler
}

// mountWebhooks adds POST /webhooks/{bot}. Each adapter authenticates its own events.
func mountWebhooks(r chi.Router, webhooks Webhooks) {
	r.Post("/webhooks/{bot}", func(w http.ResponseWriter, req *http.Request) {
		handler := webhooks.Webhook(chat.BotID(chi.URLParam(req, "bot")))
		if handler == nil {
			handler = http.NotFoundHandler()
		}
		handler.ServeHTTP(w, req)
	})
}
