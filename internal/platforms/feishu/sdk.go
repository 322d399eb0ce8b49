package feishu

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"

	"gatewayd/internal/platforms/feishu/api"
)

// This file holds everything that depends on the SDK's internals.
// Each dependency has a test, which fails if an upgrade of the SDK changes it.

// stopCacheCleaner ends the goroutine that NewClient starts for a client's cache. The SDK leaves
// that to a finalizer, which never runs, because the goroutine itself refers to the cache.
func stopCacheCleaner(c *larkws.Client) {
	cache := privateField(reflect.ValueOf(c).Elem().FieldByName("cache"))
	runtime.SetFinalizer(cache.Interface(), nil)
	privateField(cache.Elem().FieldByName("cron").Elem().FieldByName("stop")).Close()
}

// privateField returns an unexported field of a struct as a value that may be used and changed.
func privateField(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// newDispatcher returns a dispatcher that hands receive the raw JSON of presses, and of events of the given types.
func newDispatcher(types []string, receive func(context.Context, []byte) (ackBody, error)) *dispatcher.EventDispatcher {
	// NewEventDispatcher prints to standard output, with no way to stop it.
	// A socket needs only the handler maps that it makes, so they are made here.
	d := new(dispatcher.EventDispatcher)
	for _, field := range reflect.ValueOf(d).Elem().Fields() {
		if field.Kind() == reflect.Map {
			privateField(field).Set(reflect.MakeMap(field.Type()))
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
