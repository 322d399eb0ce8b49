package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// networkTimeout is how long the server may take to accept a connection, or to answer once a statement is over.
const networkTimeout = 5 * time.Second

// withDefaults returns a copy of config with defaults for the settings that its URL left out.
func withDefaults(config *pgx.ConnConfig) *pgx.ConnConfig {
	config = config.Copy()
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = networkTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "gatewayd"
	}
	return config
}

// primaryOnly returns a config that skips standby servers, so that a URL may list every host of a cluster.
func primaryOnly(config *pgx.ConnConfig) *pgx.ConnConfig {
	config = withDefaults(config)
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return config
}

// openPostgresPool opens a pool whose sessions have timeouts on both the client and the server.
func openPostgresPool(config *pgx.ConnConfig, statementTimeout time.Duration) *sql.DB {
	// tcp_user_timeout ends a session that is blocked sending to a frozen replica. The other two timeouts do not cover that.
	settings := fmt.Sprintf(`SET statement_timeout = %d; SET idle_in_transaction_session_timeout = %d; SET tcp_user_timeout = %[2]d;
		SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`,
		statementTimeout.Milliseconds(), idleTimeout.Milliseconds())
	applySettings := func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		if err != nil {
			conn.Close(ctx)
		}
		return err
	}
	config = withSocketTimeout(config, statementTimeout+networkTimeout)
	return stdlib.OpenDB(*config, stdlib.OptionAfterConnect(applySettings))
}

// openSingleSession opens one session without timeouts, for long work such as a migration or a copy.
func openSingleSession(config *pgx.ConnConfig) *sql.DB {
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(1)
	return db
}

// withSocketTimeout returns a copy of config whose sockets are timeoutConns.
func withSocketTimeout(config *pgx.ConnConfig, timeout time.Duration) *pgx.ConnConfig {
	config = config.Copy()
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return timeoutConn{conn, timeout}, nil
	}
	return config
}

// A timeoutConn closes itself when a read or write takes too long, as after a failover that leaves the
// old socket open. It cannot use deadlines, because the driver sets those to cancel a statement.
type timeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c timeoutConn) Read(p []byte) (int, error)  { return c.withTimeout(c.Conn.Read, p) }
func (c timeoutConn) Write(p []byte) (int, error) { return c.withTimeout(c.Conn.Write, p) }

func (c timeoutConn) withTimeout(transfer func([]byte) (int, error), p []byte) (int, error) {
	timer := time.AfterFunc(c.timeout, func() { c.Close() })
	n, err := transfer(p)
	if !timer.Stop() && err != nil {
		err = fmt.Errorf("the server has not answered for %v", c.timeout)
	}
	return n, err
}

// discard closes a session instead of returning it to its pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// closedByServer reports whether err means that the server has closed a session that used to work.
func closedByServer(err error) bool {
	if errors.As(err, new(*pgconn.ConnectError)) {
		return false
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.SeverityUnlocalized == "FATAL"
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.As(err, new(*net.OpError))
}

// A retryingReader repeats a query that was sent on a session from before the server restarted, or that found no session.
type retryingReader struct {
	*sql.DB
	sessions *sessionShare
}

func (r retryingReader) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	for range postgresReaders + 1 {
		err = r.sessions.use(ctx, r.DB, func() (err error) {
			rows, err = r.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // the caller reads and closes them
			return err
		})
		if !closedByServer(err) {
			break
		}
	}
	return rows, err
}

// A postgresQuerier adapts statements and their arguments so that they mean the same as on SQLite.
type postgresQuerier struct{ db sqlHandle }

func (s postgresQuerier) exec(ctx context.Context, query string, args ...any) (int, error) {
	return sqlQuerier(s).exec(ctx, skipLocked(query), convertArgs(args)...)
}

func (s postgresQuerier) query(ctx context.Context, query string, args ...any) (rows, error) {
	return sqlQuerier(s).query(ctx, skipLocked(query), convertArgs(args)...)
}

func skipLocked(query string) string {
	return strings.ReplaceAll(query, "{skip}", "FOR UPDATE SKIP LOCKED")
}

// convertArgs converts arguments by the rules of database/sql. pgx has other rules: for one, it calls String methods.
func convertArgs(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			value = arg // the driver will say what is wrong with it
		}
		if text, ok := value.(string); ok {
			value = sanitizeText(text)
		}
		values[i] = value
	}
	return values
}
