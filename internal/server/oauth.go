package server

import (
	"context"
	"errors"
	"io"
	"net/http"

	"gatewayd/internal/connections"
	"gatewayd/internal/server/guard"
)

// OAuthCallback is the path to which authorisation servers send people back.
const OAuthCallback = "/oauth/callback"

const maxCallbackQuery = 16 << 10

// CallbackHandler receives an authorisation server's answer to the link that carried state.
type CallbackHandler interface {
	Redeem(ctx context.Context, state string, callback connections.Callback) error
}

// mountOAuth adds GET /oauth/callback. Only the state parameter authenticates a call.
// The page shows nothing from the request. The chat, not the page, says whether the account is connected.
func mountOAuth(r guard.Router, handler CallbackHandler) {
	r.Get(OAuthCallback, guard.Public, func(w http.ResponseWriter, req *http.Request) {
		query := req.URL.Query()
		callback := connections.Callback{Code: query.Get("code"), Issuer: query.Get("iss"), Error: query.Get("error")}
		if len(req.URL.RawQuery) > maxCallbackQuery || (callback.Code == "" && callback.Error == "") {
			writeCallbackPage(w, http.StatusBadRequest, "This is not an answer from an authorisation server.", "这不是授权服务器的有效回调。")
			return
		}
		switch err := handler.Redeem(req.Context(), query.Get("state"), callback); {
		case err == nil:
			writeCallbackPage(w, http.StatusOK, "Your answer has arrived. Close this page and go back to the chat.", "已收到你的答复。请关闭此页面，回到聊天。")
		case errors.Is(err, connections.ErrNoSuchLink):
			writeCallbackPage(w, http.StatusGone, "This link was used already or has expired. Go back to the chat.", "链接已使用或已过期，请回到聊天。")
		default:
			writeCallbackPage(w, http.StatusServiceUnavailable, "Your answer could not be stored. Reload this page in a moment.", "暂时无法保存你的答复，请稍后刷新此页面。")
		}
	})
}

func writeCallbackPage(w http.ResponseWriter, status int, english, chinese string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `<!doctype html><meta name="viewport" content="width=device-width"><title>gatewayd</title>`+
		`<p lang="en">`+english+`<p lang="zh">`+chinese) // it fails only if the browser has gone
}
