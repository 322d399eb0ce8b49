package turns

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/store"
)

// expiryInterval is how often the queue looks for tasks that have run out of time in it.
const expiryInterval = time.Second

// A priorityQueue hands out people's conversations first. Tasks get only what those leave,
// and never more than half of the workers, so that the next person's turn starts at once.
type priorityQueue struct {
	memoryQueue // people's
	tasks       store.ConversationQueue
	maxRunning  int64
	// running counts the claims of tasks. Only the claim loop adds to it.
	running atomic.Int64
	// freed is called when a task gives up its worker.
	freed func()

	taskTimeout time.Duration
	// nextExpiry is when expireTasks next looks. Only the claim loop uses it.
	nextExpiry time.Time
}

func newPriorityQueue(o Options, freed func()) *priorityQueue {
	return &priorityQueue{
		memoryQueue: memoryQueue{claimQueue{o.Store.Conversations()}, o.Store, o.Memory},
		tasks:       o.Store.Tasks(),
		maxRunning:  int64(max(o.Workers/2, 1)),
		freed:       freed,
		taskTimeout: o.TaskTimeout,
	}
}

func (q *priorityQueue) roomForTasks() int { return int(q.maxRunning - q.running.Load()) }

// expireTasks lets the tasks that are out of time pass the others, so that a timeout is reported when it happens.
func (q *priorityQueue) expireTasks(ctx context.Context) error {
	if time.Now().Before(q.nextExpiry) {
		return nil
	}
	q.nextExpiry = time.Now().Add(expiryInterval)
	return q.store.ExpireQueuedTasks(ctx, q.taskTimeout)
}

func (q *priorityQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	taskWait, taskFound, err := q.tasks.UntilDue(ctx)
	if err == nil && taskFound {
		err = q.expireTasks(ctx)
	}
	if err != nil {
		return 0, false, err
	}
	wait, found, err := q.memoryQueue.UntilDue(ctx)
	if taskFound && q.roomForTasks() > 0 && (!found || taskWait < wait) {
		return taskWait, true, err
	}
	return wait, found, err
}

func (q *priorityQueue) Claim(ctx context.Context, limit int) ([]claim, error) {
	claims, err := q.memoryQueue.Claim(ctx, limit)
	if err != nil || len(claims) > 0 || q.roomForTasks() == 0 {
		return claims, err
	}
	due, err := q.tasks.Due(ctx, min(limit, q.roomForTasks()))
	if err != nil || len(due) == 0 {
		return nil, err
	}
	shares := takeWhileRoom(due, q.pool.TryTakeSpare)
	if len(shares) == 0 {
		return nil, dispatch.ErrNoRoom
	}
	claims, err = claimQueue{q.tasks}.claimWithShares(ctx, q.pool, shares)
	for i := range claims {
		q.running.Add(1)
		claims[i].freeTaskWorker = sync.OnceFunc(func() {
			q.running.Add(-1)
			q.freed()
		})
	}
	return claims, err
}
