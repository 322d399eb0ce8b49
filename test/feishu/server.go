// Package feishu emulates the Feishu/Lark open platform on loopback.
//
// A gateway talks to it as it would to the real platform. A test plays the
// people: it posts in a [Chat] and reads back what they would see there.
package feishu

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatewayd/test/emulation"
)

const tenantKey = "tenant_acceptance"

// object is a JSON object.
type object = map[string]any

// Server is one emulated tenant.
type Server struct {
	// URL is the value for an SDK's domain setting.
	URL string

	http *http.Server
	done chan struct{}

	mu          sync.Mutex // guards everything below and all apps, chats and messages
	apps        map[string]*App
	tokens      map[string]*App
	chats       map[string]*Chat
	messages    map[string]*message
	cards       map[string]*card
	files       map[string]File
	sentByUUID  map[string]*message
	departments map[string][]string // departments, by user name
	parents     map[string]string   // by department
	colleagues  map[string]string   // display names, by user name
	meetings    []*Meeting
	tasks       []*Task
	accounts    accounts
	docs        []*Doc
	faults      emulation.Faults[Fault]
	rateLimits  bool
	recent      map[string][]time.Time
	calls       map[string]int
	refusals    []string
}

// Listen starts an emulator on addr, such as "127.0.0.1:0". Rate limits start off.
func Listen(addr string) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:         "http://" + listener.Addr().String(),
		done:        make(chan struct{}),
		apps:        map[string]*App{},
		tokens:      map[string]*App{},
		chats:       map[string]*Chat{},
		messages:    map[string]*message{},
		cards:       map[string]*card{},
		files:       map[string]File{},
		sentByUUID:  map[string]*message{},
		departments: map[string][]string{},
		parents:     map[string]string{},
		colleagues:  map[string]string{},
		accounts:    accounts{access: map[string]*consent{}, refresh: map[string]*consent{}, redirects: map[*App]string{}, signIns: map[string]*signIn{}},
		recent:      map[string][]time.Time{},
		calls:       map[string]int{},
	}
	s.http = &http.Server{Handler: s.routes()}
	go func() { _ = s.http.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the emulator and drops every connection.
func (s *Server) Close() {
	close(s.done)
	s.http.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, app := range s.apps {
		app.dropSockets()
	}
}

// Calls counts the API calls so far by route, such as "POST /open-apis/im/v1/messages".
func (s *Server) Calls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.calls)
}

// Refusals describes the first 200 calls that were answered with an error, including calls to unknown routes.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string(nil), s.refusals...)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", s.acceptSocket)
	mux.HandleFunc("GET /open-apis/authen/v1/authorize", s.authorize)
	for route, h := range map[string]handler{
		"POST /callback/ws/endpoint":                           s.socketEndpoint,
		"POST /open-apis/auth/v3/tenant_access_token/internal": s.issueToken,
		"POST /open-apis/auth/v3/app_access_token/internal":    s.issueToken,
		"POST /oauth/v1/device_authorization":                  s.beginDeviceFlow,
		"POST /open-apis/authen/v2/oauth/token":                s.issueUserToken,
		"GET /open-apis/authen/v1/user_info":                   s.ownUserInfo,
		"/":                                                    unknownRoute,
	} {
		mux.Handle(route, s.serve(h))
	}
	routes := map[string]handler{}
	for route, h := range map[string]handler{
		"GET /bot/v3/info":                      botInfo,
		"GET /contact/v3/users/{id}":            s.userInfo,
		"GET /contact/v3/departments/{id}":      s.departmentInfo,
		"GET /contact/v3/departments/parent":    s.parentDepartments,
		"GET /application/v6/applications/{id}": appInfo,
		"POST /contact/v3/users/basic_batch":    userNames,
		"GET /im/v1/chats/{id}":                 s.chatInfo,
		"GET /im/v1/chats/{id}/members":         s.chatMembers,

		"POST /im/v1/messages":                        s.createMessage,
		"GET /im/v1/messages":                         s.listMessages,
		"POST /im/v1/messages/{id}/reply":             s.onMessage(s.replyMessage),
		"GET /im/v1/messages/{id}":                    s.getMessage,
		"PUT /im/v1/messages/{id}":                    s.onOwnMessage(s.editMessage),
		"PATCH /im/v1/messages/{id}":                  s.onOwnMessage(s.patchMessage),
		"DELETE /im/v1/messages/{id}":                 s.onOwnMessage(deleteMessage),
		"POST /im/v1/messages/{id}/reactions":         s.onMessage(addReaction),
		"GET /im/v1/messages/{id}/reactions":          s.onMessage(listReactions),
		"DELETE /im/v1/messages/{id}/reactions/{key}": s.onMessage(deleteReaction),
		"GET /im/v1/messages/{id}/resources/{key}":    s.onMessage(s.downloadResource),

		"POST /im/v1/images":      s.upload("image", maxImageBytes),
		"POST /im/v1/files":       s.upload("file", maxFileBytes),
		"GET /im/v1/images/{key}": s.downloadOwn,
		"GET /im/v1/files/{key}":  s.downloadOwn,

		"POST /cardkit/v1/cards":                            s.createCard,
		"PUT /cardkit/v1/cards/{id}":                        s.onCard(replaceCard),
		"PATCH /cardkit/v1/cards/{id}/settings":             s.onCard(configureCard),
		"POST /cardkit/v1/cards/{id}/elements":              s.onCard(addElements),
		"PUT /cardkit/v1/cards/{id}/elements/{key}":         s.onCard(replaceElement),
		"PATCH /cardkit/v1/cards/{id}/elements/{key}":       s.onCard(patchElement),
		"DELETE /cardkit/v1/cards/{id}/elements/{key}":      s.onCard(deleteElement),
		"PUT /cardkit/v1/cards/{id}/elements/{key}/content": s.onCard(streamElement),
	} {
		routes[route] = s.authenticated(h)
	}
	for pattern, route := range s.driveRoutes() {
		routes[pattern] = s.asUser(route, s.authenticated(withAppScopes(route)))
	}
	for _, family := range s.userRoutes() {
		for pattern, route := range family {
			routes[pattern] = s.asUser(route, routes[pattern])
		}
	}
	for route, h := range routes {
		mux.Handle(strings.Replace(route, " ", " /open-apis", 1), s.serve(h))
	}
	return mux
}

// call is one API request.
type call struct {
	*http.Request
	body []byte
	app  *App
	// user and scopes are those of a person's token. They are empty for an app's.
	user   string
	scopes []string
}

func (c *call) decode(into any) *apiError {
	if err := json.Unmarshal(c.body, into); err != nil {
		return errBadField.withDetail(err.Error())
	}
	return nil
}

// handler runs with the server locked. Its result is sent as the "data" of a
// success, unless it is a [topLevel] or a [File].
type handler func(*call) (any, *apiError)

// topLevel is a result whose fields sit beside "code" instead of under "data".
type topLevel object

func (s *Server) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 2*maxFileBytes))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		result, refusal, fault, injection := s.apply(h, &call{Request: r, body: body})
		hangs := fault.Kind == Hang || fault.Kind == AppliedThenHang
		if hangs {
			select {
			case <-r.Context().Done():
			case <-injection.Lifted():
			}
		}
		if hangs || fault.Kind == ResponseLost {
			panic(http.ErrAbortHandler)
		}
		respond(w, result, refusal)
	}
}

// apply counts a call and runs its handler, unless a fault takes its place. It also returns any fault that selects the call.
func (s *Server) apply(h handler, c *call) (result any, refusal *apiError, fault Fault, injection *Injection) {
	const maxRefusals = 200
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[c.Pattern]++
	fault, injection = s.faults.Hit(func(f Fault) bool { return f.selects(c) })
	refusal = fault.refusal()
	if refusal == nil && fault.Kind != Hang {
		result, refusal = h(c)
	}
	if refusal != nil && len(s.refusals) < maxRefusals {
		s.refusals = append(s.refusals, c.Method+" "+c.URL.Path+": "+refusal.String())
	}
	return result, refusal, fault, injection
}

func respond(w http.ResponseWriter, result any, refusal *apiError) {
	w.Header().Set("X-Tt-Logid", newID(""))
	status := http.StatusOK
	body := object{"code": 0, "msg": "success"}
	switch result := result.(type) {
	case File:
		result.writeTo(w)
		return
	case topLevel:
		maps.Copy(body, result)
	case nil:
		body["data"] = object{}
	default:
		body["data"] = result
	}
	if refusal != nil {
		status = refusal.status
		body = object{"code": refusal.code, "msg": refusal.msg}
		if refusal.oauth != "" {
			body["error"] = refusal.oauth
		}
		if refusal.field != "" {
			body["error"] = object{"field_violations": []object{{"field": refusal.field, "description": "the value is invalid"}}}
		}
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("X-Ogw-Ratelimit-Limit", strconv.Itoa(routeCallsPerSecond))
		w.Header().Set("X-Ogw-Ratelimit-Reset", strconv.Itoa(max(1, refusal.resetSeconds)))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // the client may have gone
}

func unknownRoute(c *call) (any, *apiError) {
	log.Printf("feishu emulator: unknown route %s %s", c.Method, c.URL.Path)
	return nil, errUnknownRoute
}

func newID(prefix string) string {
	var b [16]byte
	rand.Read(b[:])
	return prefix + hex.EncodeToString(b[:])
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// encode marshals a value built by this package, which cannot fail.
func encode(v any) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return b
}
