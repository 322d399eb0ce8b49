package dingtalk

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The paths that tests name.
const (
	PathOpen       = "/v1.0/gateway/connections/open"
	PathReply      = "/robot/sendBySession"
	PathSendGroup  = "/v1.0/robot/groupMessages/send"
	PathSendDirect = "/v1.0/robot/oToMessages/batchSend"
	PathCreateCard = "/v1.0/card/instances/createAndDeliver"
	PathUpdateCard = "/v1.0/card/instances"
	PathStreamCard = "/v1.0/card/streaming"
	PathPoll       = "/app/registration/poll"
)

// The permissions.
const (
	ScopeSend        = "qyapi_robot_sendmsg"
	ScopeCards       = "Card.Instance.Write"
	ScopeStreaming   = "Card.Streaming.Write"
	ScopeDepartments = "qyapi_get_department_list"
)

const callsPerSecond = 20

// auth is where a route takes its access token.
type auth int

const (
	noToken auth = iota
	inHeader
	inQuery
)

type route struct {
	method, path string
	auth         auth
	scope        string
	// handle runs under the server's lock.
	handle func(call) (object, *refusal)
}

func (s *Server) routes() []route {
	const get, post, put = http.MethodGet, http.MethodPost, http.MethodPut
	return []route{
		{post, "/v1.0/oauth2/accessToken", noToken, "", s.issueAPIToken},
		{get, "/gettoken", noToken, "", s.issueOAPIToken},
		{post, PathOpen, noToken, "", s.issueTicket},
		{post, PathReply, noToken, "", s.reply},
		{post, PathSendGroup, inHeader, ScopeSend, s.sendToGroup},
		{post, PathSendDirect, inHeader, ScopeSend, s.sendToPeople},
		{post, "/v1.0/robot/groupMessages/recall", inHeader, ScopeSend, s.recall},
		{post, "/v1.0/robot/otoMessages/batchRecall", inHeader, ScopeSend, s.recall},
		{post, "/v1.0/robot/emotion/reply", inHeader, ScopeSend, s.react},
		{post, "/v1.0/robot/emotion/recall", inHeader, ScopeSend, s.react},
		{post, "/v1.0/robot/messageFiles/download", inHeader, ScopeSend, s.issueDownloadURL},
		{post, "/media/upload", inQuery, "", s.upload},
		{post, PathCreateCard, inHeader, ScopeCards, s.createCard},
		{put, PathUpdateCard, inHeader, ScopeCards, s.updateCard},
		{put, PathStreamCard, inHeader, ScopeStreaming, s.streamCard},
		{post, "/topapi/v2/department/listparentbyuser", inQuery, ScopeDepartments, s.listDepartments},
		{post, "/topapi/v2/department/get", inQuery, ScopeDepartments, s.getDepartment},
		{post, "/app/registration/init", noToken, "", s.initRegistration},
		{post, "/app/registration/begin", noToken, "", s.beginRegistration},
		{post, PathPoll, noToken, "", s.pollRegistration},
	}
}

// pick returns whichever of two refusals belongs to the route's API.
func (r route) pick(status int, current, older string) *refusal {
	if strings.HasPrefix(r.path, "/v1.0/") {
		return &refusal{status: status, code: current}
	}
	return refuse(older)
}

// authorize checks a call's token, its permission, the quota and the app's rate.
func (s *Server) authorize(r route, req *http.Request) *refusal {
	if r.auth == noToken {
		return nil
	}
	token := req.Header.Get("x-acs-dingtalk-access-token")
	if r.auth == inQuery {
		token = req.URL.Query().Get("access_token")
	}
	switch {
	case !s.tokens[token]:
		return r.pick(http.StatusUnauthorized, "InvalidAuthentication", "40014")
	case slices.Contains(s.settings.MissingScopes, r.scope):
		return r.pick(http.StatusForbidden, "Forbidden.AccessDenied.AccessTokenPermissionDenied", "60011")
	case s.settings.QuotaSpent:
		return r.pick(http.StatusForbidden, "Forbidden.AccessDenied.ApiCountLimitForOrg", "90020")
	case s.settings.RateLimits && !admit(&s.recentCalls, callsPerSecond, time.Second):
		return r.pick(http.StatusForbidden, "Forbidden.AccessDenied.QpsLimitForAppkeyAndApi", "90018")
	}
	return nil
}

// admit adds the present to a list of times, unless it has limit of them within the period.
func admit(recent *[]time.Time, limit int, period time.Duration) bool {
	*recent = slices.DeleteFunc(*recent, func(t time.Time) bool { return time.Since(t) >= period })
	if len(*recent) >= limit {
		return false
	}
	*recent = append(*recent, time.Now())
	return true
}

func (s *Server) newToken() string {
	token := rand.Text()
	s.tokens[token] = true
	return token
}

func (s *Server) issueAPIToken(c call) (object, *refusal) {
	var body struct{ AppKey, AppSecret string }
	if refused := c.decode(&body, "appKey", "appSecret"); refused != nil {
		return nil, refused
	}
	if body.AppKey != s.ClientID || body.AppSecret != s.ClientSecret {
		return nil, refuse("invalidClientIdOrSecret")
	}
	return object{"accessToken": s.newToken(), "expireIn": 7200}, nil
}

func (s *Server) issueOAPIToken(c call) (object, *refusal) {
	if query := c.URL.Query(); query.Get("appkey") != s.ClientID || query.Get("appsecret") != s.ClientSecret {
		return nil, refuse("40089")
	}
	return object{"errcode": 0, "errmsg": "ok", "access_token": s.newToken(), "expires_in": 7200}, nil
}
