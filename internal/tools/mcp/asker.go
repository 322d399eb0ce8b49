package mcp

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/tools"
)

// askerKey is the key of a call's _meta that says who asks. The model writes only a call's arguments, so it cannot change that.
const askerKey = "gatewayd/asker"

// An asker is what a server with send_asker is told about the person for whom a call is made.
type asker struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Bot  string `json:"bot"`
	Chat string `json:"chat,omitempty"`
	// Private means that the request was made in the asker's direct chat.
	Private  bool   `json:"private"`
	TimeZone string `json:"time_zone"`
}

func askerOf(scope tools.Scope) asker {
	return asker{
		ID:       scope.User,
		Name:     scope.UserName,
		Bot:      scope.Bot,
		Chat:     scope.Chat,
		Private:  scope.Caller().InOwnDirectChat(),
		TimeZone: assistant.ZoneName(cmp.Or(scope.Zone, time.Local)),
	}
}

// header identifies the asker to a server or a proxy that does not read _meta. The name is percent-encoded, since it can hold anything.
func (a asker) header() http.Header {
	return http.Header{
		"X-Gatewayd-Bot":        {a.Bot},
		"X-Gatewayd-Asker-Id":   {a.ID},
		"X-Gatewayd-Asker-Name": {url.PathEscape(a.Name)},
	}
}
