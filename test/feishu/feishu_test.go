package feishu

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/internal/frame"

	"github.com/gorilla/websocket"
)

// bot calls the emulator as a gateway would.
type bot struct {
	*App
	t     *testing.T
	token string
	chat  *Chat
}

type response struct {
	Code  int
	Token string `json:"tenant_access_token"`
	Data  struct {
		URL       string
		MessageID string `json:"message_id"`
		CardID    string `json:"card_id"`
	}
}

const noResponse = -1

func newBot(t *testing.T) *bot {
	s, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	b := &bot{App: s.AddApp("cli_test", "secret"), t: t}
	b.chat = b.Direct("alice")
	b.token = b.call("POST /open-apis/auth/v3/tenant_access_token/internal", object{"app_id": b.ID, "app_secret": b.Secret}).Token
	return b
}

func (b *bot) call(route string, body object) (r response) {
	method, path, _ := strings.Cut(route, " ")
	req, _ := http.NewRequest(method, b.server.URL+path, bytes.NewReader(encode(body)))
	req.Header.Set("Authorization", "Bearer "+b.token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return response{Code: noResponse}
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&r); err != nil {
		b.t.Fatal(err)
	}
	return r
}

func (b *bot) send(kind string, content object, uuid string) response {
	return b.call("POST /open-apis/im/v1/messages?receive_id_type=chat_id",
		object{"receive_id": b.chat.ID, "msg_type": kind, "content": string(encode(content)), "uuid": uuid})
}

func (b *bot) want(code int, r response) {
	b.t.Helper()
	if r.Code != code {
		b.t.Errorf("code %d, want %d; refusals: %q", r.Code, code, b.server.Refusals())
	}
}

func (b *bot) connect() *websocket.Conn {
	endpoint := b.call("POST /callback/ws/endpoint", object{"AppID": b.ID, "AppSecret": b.Secret})
	conn, resp, err := websocket.DefaultDialer.Dial(endpoint.Data.URL, nil)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { conn.Close() })
	resp.Body.Close()
	if err := conn.SetReadDeadline(time.Now().Add(10 * time.Second)); err != nil {
		b.t.Fatal(err)
	}
	return conn
}

func (b *bot) receive(conn *websocket.Conn) frame.Frame {
	b.t.Helper()
	_, data, _ := conn.ReadMessage()
	f, err := frame.Unmarshal(data)
	if err != nil {
		b.t.Fatal("no frame arrived: ", err)
	}
	return f
}

func text(s string) object { return object{"text": s} }

func post(s string) object {
	return object{"zh_cn": object{"content": [][]object{{{"tag": "md", "text": s}}}}}
}

func markdownCard(s string) object {
	return object{"schema": "2.0", "body": object{"elements": []object{{"tag": "markdown", "element_id": "body", "content": s}}}}
}

func TestContent(t *testing.T) {
	const table = "| a | b |\n|---|:-:|\n| 1 | 2 |\n\n"
	for name, c := range map[string]struct {
		kind        string
		content     object
		code        int
		shown       string
		mentionsAll bool
	}{
		"text":           {kind: "text", content: text(`hi <at user_id="` + OpenID("bob") + `">Bob</at>`), shown: "hi @bob"},
		"post at all":    {kind: "post", content: post(`<at user_id="all"></at>`), shown: "@all", mentionsAll: true},
		"card at all":    {kind: "interactive", content: markdownCard("<at id=all></at>"), shown: "@all", mentionsAll: true},
		"escaped at all": {kind: "interactive", content: markdownCard("&#60;at id=all>"), shown: "<at id=all>"},
		"long text":      {kind: "text", content: text(strings.Repeat("字", 52000)), code: 230025},
		"long post":      {kind: "post", content: post(strings.Repeat("字", 11000)), code: 230025},
		"four tables":    {kind: "interactive", content: markdownCard(strings.Repeat(table, 4)), shown: strings.Repeat(table, 4)},
		"five tables":    {kind: "interactive", content: markdownCard(strings.Repeat(table, 5)), code: 230099},
		"unknown image":  {kind: "image", content: object{"image_key": "img_none"}, code: 230001},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBot(t)
			b.want(c.code, b.send(c.kind, c.content, ""))
			shown := append(b.chat.Messages(), Message{})[0]
			if shown.Text != c.shown || shown.MentionsAll != c.mentionsAll {
				t.Errorf("the chat shows %+v", shown)
			}
		})
	}
}

func TestLostResponseAndUUID(t *testing.T) {
	b := newBot(t)
	b.server.Inject(Fault{Kind: ResponseLost, Carrying: "once", Times: 1})
	b.want(noResponse, b.send("text", text("once"), "uuid-1"))
	again := b.send("text", text("once"), "uuid-1")
	if shown := b.chat.Messages(); len(shown) != 1 || shown[0].ID != again.Data.MessageID {
		t.Errorf("the chat shows %+v after %+v", shown, again)
	}
}

func TestRefusals(t *testing.T) {
	b := newBot(t)
	posted := b.chat.Say("hello")
	posted.Recall()
	b.want(230011, b.call("POST /open-apis/im/v1/messages/"+posted.ID+"/reply", object{"msg_type": "text", "content": `{"text":"hi"}`}))
	b.server.SetRateLimits(true)
	for range chatMessagesPerSecond {
		b.want(0, b.send("text", text("hi"), ""))
	}
	b.want(230020, b.send("text", text("hi"), ""))
	b.InvalidateTokens()
	b.want(99991663, b.send("text", text("hi"), ""))
}

func TestStreamedCard(t *testing.T) {
	b := newBot(t)
	doc := markdownCard("…")
	doc["config"] = object{"streaming_mode": true}
	id := b.call("POST /open-apis/cardkit/v1/cards", object{"type": "card_json", "data": string(encode(doc))}).Data.CardID
	stream := func(content string, sequence int) response {
		return b.call("PUT /open-apis/cardkit/v1/cards/"+id+"/elements/body/content", object{"content": content, "sequence": sequence})
	}
	entity := object{"type": "card", "data": object{"card_id": id}}
	b.want(0, b.send("interactive", entity, ""))
	b.want(230099, b.send("interactive", entity, ""))
	b.want(0, stream("final", 2))
	b.want(300317, stream("stale", 2))
	b.want(200860, stream(strings.Repeat("字", 11000), 3))
	stopStreaming := object{"settings": `{"config":{"streaming_mode":false}}`, "sequence": 4}
	b.want(0, b.call("PATCH /open-apis/cardkit/v1/cards/"+id+"/settings", stopStreaming))
	b.want(300309, stream("late", 5))
	if shown := b.chat.Messages(); len(shown) != 1 || shown[0].Text != "final" || shown[0].Streaming {
		t.Errorf("the chat shows %+v", shown)
	}
}

func TestRedelivery(t *testing.T) {
	b := newBot(t)
	b.SetClock(Clock{AckTimeout: 500 * time.Millisecond, Retries: []time.Duration{0, 0, 0}})
	event := b.chat.Say("hello").Events[0]

	first := b.connect()
	b.receive(first)
	first.Close()
	second := b.connect()
	for _, ack := range []string{`{"code":500}`, `{"code":200}`} {
		f := b.receive(second)
		f.Payload = []byte(ack)
		if err := second.WriteMessage(websocket.BinaryMessage, f.Marshal()); err != nil {
			t.Fatal(err)
		}
	}
	<-event.Settled()
	var codes []int
	for _, ack := range event.Acks() {
		codes = append(codes, ack.Code)
	}
	if !slices.Equal(codes, []int{0, 500, 200}) {
		t.Errorf("the attempts ended in %v", codes)
	}
}
