package feishu

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"

	"gatewayd/internal/platforms/feishu/api"
)

// This file holds everything that depends on the SDK's internals.
// Each dependency has a test, which fails if an upgrade of the SDK changes it.

// freshClient returns a copy of template, which must never have been started. A client cannot be started
// twice, and every NewClient leaks a goroutine, whereas copies share the template's.
func freshClient(template *larkws.Client, options ...larkws.ClientOption) *larkws.Client {
	c := shallowCopy(template)
	for _, apply := range options {
		apply(c)
	}
	return c
}

func shallowCopy[T any](original *T) *T { return new(*original) }

// newDispatcher returns a dispatcher that hands receive the raw JSON of presses, and of events of the given types.
func newDispatcher(types []string, receive func(context.Context, []byte) (ackBody, error)) *dispatcher.EventDispatcher {
	// NewEventDispatcher prints to standard output, with no way to stop it.
	// A socket needs only the handler maps that it makes, so they are made here.
	d := new(dispatcher.EventDispatcher)
	for _, field := range reflect.ValueOf(d).Elem().Fields() {
		if field.Kind() == reflect.Map {
			reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.MakeMap(field.Type()))
		}
	}
	for _, eventType := range types {
		d.OnCustomizedEvent(eventType, func(ctx context.Context, event *larkevent.EventReq) error {
			_, err := receive(ctx, event.Body)
			return err
		})
	}
	return d.OnP2CardActionTrigger(func(ctx context.Context, event *callback.CardActionTriggerEvent) (*ackBody, error) {
		ack, err := receive(ctx, event.Body)
		return &ack, err
	})
}

// sdkLogger discards the SDK's log, except for the lines about events that the SDK refused
// before any handler saw them. The SDK reports those in no other way.
type sdkLogger struct {
	api.DiscardLogger
	onRefusal     func(cause string)
	onUnknownType func(eventType string)
}

func (l sdkLogger) Error(_ context.Context, args ...any) {
	_, cause, _ := strings.Cut(fmt.Sprint(args...), ", err: ")
	if !strings.HasPrefix(cause, "event ") {
		return
	}
	if eventType, unknown := strings.CutSuffix(strings.TrimPrefix(cause, "event type: "), ", not found handler"); unknown {
		l.onUnknownType(eventType)
		return
	}
	l.onRefusal(cause)
}
