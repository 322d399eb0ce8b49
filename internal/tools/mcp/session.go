package mcp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"
)

const (
	maxMessage = 32 << 20
	maxError   = 4 << 10

	// handshakeRevision is the last revision of the protocol that starts with "initialize".
	handshakeRevision = "2025-11-25"
)

var (
	errTooLarge = errors.New("the server sent a message of more than 32 MiB")
	errClosed   = errors.New("the connection was closed")
)

// dialer holds the settings with which sessions are opened.
type dialer struct {
	config Config
	// token, if set, supplies the access token of the one person whom an HTTP session serves.
	token   Token
	version string
	log     *zap.Logger
}

// session is one MCP session with a server.
type session struct {
	client *sdk.ClientSession
	// ctx ends when the session does, with the reason as its cause.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release func() // closes the sockets or stops the child process
	waiting sync.WaitGroup

	toolsChanged notifier
	callFailed   notifier // asks for a check of the server's health
}

// notifier is a channel that holds at most one pending notification. Notifying a nil one does nothing.
type notifier chan struct{}

func (n notifier) notify() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// open connects and lists the tools. The session outlives ctx, and the caller closes it.
func (d dialer) open(ctx context.Context, limit time.Duration) (*session, listing, error) {
	ctx, cancel := withTimeout(ctx, limit)
	defer cancel()
	// The SDK would ask for the newest revision first, with a request that older servers may
	// ignore or crash on. A server that is too new for "initialize" answers it with an error.
	tracedCtx, trace := withTrace(ctx)
	s, err := d.dial(tracedCtx, handshakeRevision)
	if _, refused := serverError(err); refused {
		s, err = d.dial(ctx, "")
	}
	if err != nil && trace.refusedAddress() && d.servesOldTransport(ctx) {
		err = errOldTransport
	}
	if err != nil {
		return nil, listing{}, err
	}
	listed, err := s.list(ctx, d.config)
	if err != nil {
		s.close()
		return nil, listing{}, cmp.Or(context.Cause(ctx), err)
	}
	return s, listed, nil
}

func (d dialer) dial(ctx context.Context, revision string) (*session, error) {
	s := &session{toolsChanged: make(notifier, 1), callFailed: make(notifier, 1)}
	s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	// ctx can end the session only during the handshake.
	detach := context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })
	defer detach()

	var transport sdk.Transport
	annotate := func(err error) error { return err }
	if len(d.config.Command) == 0 {
		transport, s.release = d.newHTTPTransport(s.ctx)
	} else {
		child, err := d.spawn()
		if err != nil {
			s.cancel(err)
			return nil, err
		}
		transport = child.transport()
		s.release = child.stop
		annotate = child.withRecentOutput
	}

	client := sdk.NewClient(&sdk.Implementation{Name: "gatewayd", Version: d.version}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{}, // no roots, sampling or elicitation
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.toolsChanged.notify() },
	})
	var err error
	s.client, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		s.cancel(err)
		s.release()
		return nil, annotate(err)
	}
	s.waiting.Go(func() {
		cause := cmp.Or(s.client.Wait(), errClosed)
		s.cancel(annotate(cause))
	})
	return s, nil
}

// call runs a tool. It returns when ctx or the session ends, at the latest.
func (s *session) call(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	detach := context.AfterFunc(s.ctx, cancel)
	defer detach()
	result, err := s.client.CallTool(ctx, params)
	if errors.Is(err, context.Canceled) {
		err = cmp.Or(context.Cause(s.ctx), err)
	}
	return result, err
}

func (s *session) close() {
	s.cancel(errClosed)
	_ = s.client.Close() // an error means only that the server was not told
	s.release()
	s.waiting.Wait()
}

// serverError returns the JSON-RPC error with which the server itself answered, if it did.
func serverError(err error) (*jsonrpc.Error, bool) {
	// The SDK marks a failure of its own transport with an error of the same type.
	const transportCode, transportMessage = -32005, "rejected by transport"
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || errors.Is(err, sdk.ErrConnectionClosed) || (answer.Code == transportCode && answer.Message == transportMessage) {
		return nil, false
	}
	return answer, true
}
