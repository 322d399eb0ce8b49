package dingtalk

import (
	"crypto/rand"
	"encoding/json"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// TopicMessages is the topic of messages to the robot.
	TopicMessages = "/v1.0/im/bot/messages/get"
	ticketTTL     = 90 * time.Second
	writeTimeout  = 5 * time.Second
)

type ticket struct {
	expires time.Time
	topics  []string
}

// A socket is one Stream connection. The server's lock guards its fields and its writes.
type socket struct {
	conn   *websocket.Conn
	topics []string
	// retired is set once it has been told of its end. It gets no more messages.
	retired bool
	// deaf is set if it answers pings but loses every message.
	deaf bool
}

// A Delivery is one frame's content on its way to the app, however often it is sent.
type Delivery struct {
	// Message is the id of the person's message that it carries, if any.
	Message string

	server           *Server
	frameType, topic string
	data             string
	ack              *Ack
}

// Ack is the app's answer to a frame.
type Ack struct {
	Code    int
	Headers struct{ MessageID string }
	Data    string
}

func (s *Server) issueTicket(c call) (object, *refusal) {
	var body struct {
		ClientID, ClientSecret string
		Subscriptions          []struct{ Type, Topic string }
	}
	if refused := c.decode(&body, "clientId", "clientSecret", "subscriptions"); refused != nil {
		return nil, refused
	}
	if body.ClientID != s.ClientID || body.ClientSecret != s.ClientSecret {
		return nil, &refusal{status: http.StatusUnauthorized, code: "authFailed"}
	}
	issued := ticket{expires: time.Now().Add(ticketTTL)}
	for _, subscription := range body.Subscriptions {
		if subscription.Type == "CALLBACK" {
			issued.topics = append(issued.topics, subscription.Topic)
		}
	}
	id := rand.Text()
	s.tickets[id] = issued
	return object{"endpoint": "ws" + strings.TrimPrefix(s.URL, "http") + "/connect", "ticket": id}, nil
}

func (s *Server) serveSocket(w http.ResponseWriter, req *http.Request) {
	var k *socket
	// The lock is held through the handshake, so that a client which is connected is also one that messages go to.
	s.change(func() {
		id := req.URL.Query().Get("ticket")
		issued := s.tickets[id]
		delete(s.tickets, id)
		if !time.Now().Before(issued.expires) || s.isClosed() {
			s.refusals = append(s.refusals, "/connect: the ticket is unknown, used or expired")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		conn, err := new(websocket.Upgrader).Upgrade(w, req, nil)
		if err != nil {
			return
		}
		k = &socket{conn: conn, topics: issued.topics}
		s.sockets = append(s.sockets, k)
		s.write(k, &Delivery{frameType: "SYSTEM", topic: "REGISTERED", data: "{}"})
		s.workers.Go(func() { s.readAcks(k) })
	})
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *Server) readAcks(k *socket) {
	defer k.conn.Close()
	defer s.change(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k }) })
	confirmClose := k.conn.CloseHandler()
	k.conn.SetCloseHandler(func(code int, text string) error {
		s.change(func() { k.retired = true })
		return confirmClose(code, text)
	})
	for {
		var ack Ack
		if err := k.conn.ReadJSON(&ack); err != nil {
			return
		}
		s.change(func() {
			if delivery := s.deliveries[ack.Headers.MessageID]; delivery != nil && json.Valid([]byte(ack.Data)) {
				delivery.ack = &ack
			}
		})
	}
}

// write sends a delivery in a frame with a new id. The caller holds the lock.
func (s *Server) write(k *socket, d *Delivery) {
	id := rand.Text()
	s.deliveries[id] = d
	headers := object{
		"topic": d.topic, "messageId": id, "contentType": "application/json", "time": strconv.FormatInt(time.Now().UnixMilli(), 10),
	}
	_ = k.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // a frame to a broken socket is lost, as on DingTalk
	_ = k.conn.WriteJSON(object{"specVersion": "1.0", "type": d.frameType, "headers": headers, "data": d.data})
}

// Publish sends a frame with any content to one of the app's sockets.
func (s *Server) Publish(frameType, topic, data string) *Delivery {
	d := &Delivery{server: s, frameType: frameType, topic: topic, data: data}
	d.Repeat()
	s.change(func() {
		if wait := s.settings.RedeliverAfter; wait > 0 && topic == TopicMessages && !s.isClosed() {
			s.workers.Go(func() { d.repeatUntilAcked(wait) })
		}
	})
	return d
}

// Repeat sends the delivery to one of the app's sockets, chosen at random. Without a socket it is lost.
func (d *Delivery) Repeat() {
	s := d.server
	s.change(func() {
		candidates := slices.DeleteFunc(slices.Clone(s.sockets), func(k *socket) bool {
			return k.retired || (d.topic == TopicMessages && !slices.Contains(k.topics, d.topic))
		})
		if len(candidates) == 0 {
			return
		}
		if k := candidates[mathrand.N(len(candidates))]; !k.deaf {
			s.write(k, d)
		}
	})
}

func (d *Delivery) repeatUntilAcked(wait time.Duration) {
	for {
		select {
		case <-d.server.closed:
			return
		case <-time.After(wait):
		}
		if d.Acked() {
			return
		}
		d.Repeat()
	}
}

// Ack returns the app's latest answer, which is zero if there is none.
func (d *Delivery) Ack() Ack {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	if d.ack == nil {
		return Ack{}
	}
	return *d.ack
}

// Acked reports whether the app has answered with success.
func (d *Delivery) Acked() bool { return d.Ack().Code == http.StatusOK }

// Sockets counts the open sockets, and those of them that messages reach.
func (s *Server) Sockets() (open, receiving int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.sockets {
		if !k.retired && !k.deaf {
			receiving++
		}
	}
	return len(s.sockets), receiving
}

// DropSockets closes every socket without a word.
func (s *Server) DropSockets() {
	s.change(func() {
		for _, k := range s.sockets {
			k.retired = true
			k.conn.Close()
		}
	})
}

// DeafenSockets makes every open socket lose its messages, though it still answers pings.
func (s *Server) DeafenSockets() {
	s.change(func() {
		for _, k := range s.sockets {
			k.deaf = true
		}
	})
}

// AnnounceDisconnect tells every socket of its routine end, and stops delivering to it. It leaves the
// sockets open, which DingTalk does for ten seconds.
func (s *Server) AnnounceDisconnect() {
	s.change(func() {
		for _, k := range s.sockets {
			k.retired = true
			s.write(k, &Delivery{frameType: "SYSTEM", topic: "disconnect", data: `{"reason":"connection is expired"}`})
		}
	})
}
