package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"gatewayd/internal/outbound"
)

const (
	// heartbeat is how often the listener reads the server's clock, which also proves that its session is alive.
	heartbeat      = 2 * time.Second
	reconnectDelay = 500 * time.Millisecond
	maxPayload     = 7999 // PostgreSQL's limit
)

// A noticeCodec converts notices to NOTIFY payloads and back.
// A payload is a line that identifies the sender, and then one line of JSON for each notice.
type noticeCodec struct {
	channel string
	sender  string
}

// encode leaves out repeated notices, and any that is too large for a payload.
func (c noticeCodec) encode(notices []Notice) (payloads []string) {
	seen := map[string]bool{}
	for _, notice := range notices {
		encoded, err := json.Marshal(notice)
		line := "\n" + string(encoded)
		if err != nil || seen[line] || len(c.sender)+len(line) > maxPayload {
			continue
		}
		seen[line] = true
		if len(payloads) == 0 || len(payloads[len(payloads)-1])+len(line) > maxPayload {
			payloads = append(payloads, c.sender)
		}
		payloads[len(payloads)-1] += line
	}
	return payloads
}

// decode ignores this process's own notices, which were published when they committed.
func (c noticeCodec) decode(payload string) (notices []Notice) {
	sender, lines, _ := strings.Cut(payload, "\n")
	if sender == c.sender {
		return nil
	}
	for line := range strings.Lines(lines) {
		var notice Notice
		if json.Unmarshal([]byte(line), &notice) == nil {
			notices = append(notices, notice)
		}
	}
	return notices
}

func (p *postgres) broadcast(ctx context.Context, q querier, notices []Notice) error {
	for _, payload := range p.codec.encode(notices) {
		if _, err := q.exec(ctx, `SELECT pg_notify($1, $2)`, p.codec.channel, payload); err != nil {
			return asDatabaseError(err)
		}
	}
	return nil
}

// startListening starts to receive notices in the background. It returns once the first session listens and the clock is set.
func (p *postgres) startListening(ctx context.Context, config *pgx.ConnConfig, deliver func([]Notice)) error {
	config = withSocketTimeout(config, heartbeat+networkTimeout)
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) { deliver(p.codec.decode(n.Payload)) }
	p.codec.sender = rand.Text()
	conn, err := p.listen(ctx, config)
	if err != nil {
		return err
	}
	ctx, p.stopListening = context.WithCancel(context.WithoutCancel(ctx))
	p.listening.Go(func() {
		for {
			if conn != nil {
				p.receive(ctx, conn)
			}
			if !outbound.Sleep(ctx, reconnectDelay) {
				return
			}
			var err error
			conn, err = p.listen(ctx, config) // on failure, polling still finds the work and Check reports the outage
			if isRefusal(err) {
				p.sessions.shrink(true)
			}
		}
	})
	return nil
}

// listen opens a session that is subscribed to this installation's notices.
func (p *postgres) listen(ctx context.Context, config *pgx.ConnConfig) (_ *pgx.Conn, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			conn.Close(ctx)
		}
	}()
	if p.codec.channel == "" {
		// The channel is named after the schema, so that installations sharing a database do not get each other's notices.
		err := conn.QueryRow(ctx, `SELECT 'gatewayd_' || oid FROM pg_namespace WHERE nspname = current_schema()`).Scan(&p.codec.channel)
		if err != nil {
			return nil, err
		}
	}
	// Without the timeout, a frozen listener would stop the server from ever trimming its queue of notifications.
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET tcp_user_timeout = %d; LISTEN %s`, LeaseTerm.Milliseconds(), p.codec.channel))
	if err != nil {
		return nil, err
	}
	if err := p.clock.sync(ctx, conn); err != nil {
		return nil, err
	}
	return conn, nil
}

// receive delivers notices until the session fails or ctx ends, and then closes the session.
func (p *postgres) receive(ctx context.Context, conn *pgx.Conn) {
	defer conn.Close(ctx)
	for {
		receiveUntilHeartbeat(ctx, conn)
		if err := p.clock.sync(ctx, conn); err != nil {
			return
		}
	}
}

func receiveUntilHeartbeat(ctx context.Context, conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	for {
		if err := conn.PgConn().WaitForNotification(ctx); err != nil {
			return
		}
	}
}
