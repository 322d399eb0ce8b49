package feishu

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	namesPerCall = 10
	// maxNameCalls is how many calls for names are made at once. Further requests queue, and share the next calls.
	maxNameCalls = 3
	// nameAttempts limits the attempts at a name whose call was rate limited or abandoned.
	nameAttempts = 3
)

// errAbandoned is the outcome of a request whose call was being made by someone who has stopped waiting.
var errAbandoned = errors.New("the look-up of a name was abandoned")

// nameCache looks up and caches people's names. It caches a lasting refusal too, as an empty name.
// Whoever waits for a name makes the next call, for the requests at the front of the queue, so it needs no goroutine.
type nameCache struct {
	client *client
	known  *platforms.Cache[chat.UserID, string]
	calls  chan struct{} // holds a value for each call in progress

	mu    sync.Mutex
	queue []*nameRequest
}

type nameRequest struct {
	person chat.UserID
	taken  chan struct{} // closed when a call has taken the request from the queue
	done   chan struct{} // closed when name and err are set
	name   string
	err    error
}

func newNameCache(c *client) *nameCache {
	return &nameCache{client: c, known: platforms.NewCache[chat.UserID, string](directoryTTL), calls: make(chan struct{}, maxNameCalls)}
}

// of returns people's names, which are empty where Feishu refuses them. It returns an error only if trying again may help.
func (n *nameCache) of(ctx context.Context, people ...chat.UserID) (map[chat.UserID]string, error) {
	names := map[chat.UserID]string{}
	for attempt := 1; ; attempt++ {
		err := n.fill(ctx, people, names)
		if err == nil || attempt == nameAttempts {
			return names, err
		}
		if errors.Is(err, errAbandoned) {
			continue
		}
		class := api.Classify(api.OpNames, err)
		if class.Reason != chat.RateLimited || !outbound.Sleep(ctx, max(class.RetryAfter, 250*time.Millisecond)) {
			return names, err
		}
	}
}

// fill makes one attempt to put each person's name in names.
func (n *nameCache) fill(ctx context.Context, people []chat.UserID, names map[chat.UserID]string) error {
	var requests []*nameRequest
	for _, person := range people {
		name, found := n.known.Get(person)
		names[person] = name
		if !found {
			requests = append(requests, &nameRequest{person: person, taken: make(chan struct{}), done: make(chan struct{})})
		}
	}
	n.enqueue(requests)
	for _, r := range requests {
		if err := n.await(ctx, r); err != nil {
			n.withdraw(requests)
			return err
		}
		names[r.person] = r.name
	}
	return nil
}

func (n *nameCache) enqueue(requests []*nameRequest) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.queue = append(n.queue, requests...)
}

func (n *nameCache) withdraw(requests []*nameRequest) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.queue = slices.DeleteFunc(n.queue, func(r *nameRequest) bool { return slices.Contains(requests, r) })
}

// await waits for a request's outcome. While the request is still queued, it makes calls whenever it may.
func (n *nameCache) await(ctx context.Context, r *nameRequest) error {
	for !isClosed(r.taken) {
		select {
		case n.calls <- struct{}{}:
			err := n.serveQueue(ctx)
			<-n.calls
			if err != nil {
				return err
			}
		case <-r.taken:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// serveQueue makes one call for the requests at the front of the queue, if there
// are any. It returns an error only if the rate limits allow no call before ctx ends.
func (n *nameCache) serveQueue(ctx context.Context) error {
	if err := n.client.Pace(ctx, api.OpNames, ""); err != nil {
		return err
	}
	batch, people := n.takeBatch()
	if len(batch) == 0 {
		return nil
	}
	names, err := n.lookUp(ctx, people)
	for _, r := range batch {
		r.name = names[r.person]
		r.err = err
		close(r.done)
	}
	return nil
}

// takeBatch takes from the queue the requests for as many people as one call can name.
func (n *nameCache) takeBatch() (batch []*nameRequest, people []chat.UserID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.queue {
		if !slices.Contains(people, r.person) {
			if len(people) == namesPerCall {
				break
			}
			people = append(people, r.person)
		}
		close(r.taken)
		batch = append(batch, r)
	}
	n.queue = slices.Delete(n.queue, 0, len(batch))
	return batch, people
}

// lookUp makes one call, and caches its result.
func (n *nameCache) lookUp(ctx context.Context, people []chat.UserID) (map[chat.UserID]string, error) {
	names, err := n.client.userNames(ctx, people)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errAbandoned
	case api.IfTemporary(api.OpNames, err) != nil:
		return nil, err
	}
	for _, person := range people {
		n.known.Put(person, names[person])
	}
	return names, nil
}

func (c *client) userNames(ctx context.Context, people []chat.UserID) (map[chat.UserID]string, error) {
	var result struct {
		Data struct {
			Users []struct {
				ID   chat.UserID `json:"user_id"`
				Name string      `json:"name"`
			} `json:"users"`
		} `json:"data"`
	}
	err := c.Call(ctx, api.OpNames, &larkcore.ApiReq{
		HttpMethod:  http.MethodPost,
		ApiPath:     "/open-apis/contact/v3/users/basic_batch",
		QueryParams: larkcore.QueryParams{"user_id_type": {"open_id"}},
		Body:        map[string][]chat.UserID{"user_ids": people},
	}, &result)
	names := map[chat.UserID]string{}
	for _, user := range result.Data.Users {
		names[user.ID] = user.Name
	}
	return names, err
}

// NameOf implements [chat.Namer].
func (a *Adapter) NameOf(ctx context.Context, person chat.UserID) (string, error) {
	names, err := a.directory.names.of(ctx, person)
	return names[person], err
}
