package turns

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// turnOverhead is the memory of a turn with an empty prompt: its goroutines, its socket and their buffers.
	turnOverhead = 192 << 10
	// tolerableError is how far a conversation's PromptBytes may be off before a turn corrects it.
	tolerableError = 32 << 10
)

// errNoMemory ends the claim of a turn that has outgrown its share. The turn stays open.
var errNoMemory = errors.New("the turn needs more memory than is free")

// shareFor returns the share of a turn that loads this many bytes. The turn holds them once as entries,
// once as the JSON of its last request, and once as garbage that is not yet collected.
func shareFor(promptBytes int64) int64 { return turnOverhead + 3*promptBytes }

// A memoryQueue claims only the conversations that there is memory for. It keeps their
// order, so that a long conversation is not passed over for ever by short ones.
type memoryQueue struct {
	claimQueue
	store *store.Store
	pool  *memlimit.Pool
}

func (q memoryQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	wait, found, err := q.claimQueue.UntilDue(ctx)
	if !found || wait > 0 {
		q.pool.SetBacklog(0)
	}
	return wait, found, err
}

func (q memoryQueue) Claim(ctx context.Context, limit int) ([]claim, error) {
	shares, err := q.takeShares(ctx, limit)
	if err != nil || len(shares) == 0 {
		releaseAll(shares)
		return nil, err
	}
	return q.claimWithShares(ctx, q.pool, shares)
}

// claimWithShares claims as many conversations as there are shares, and gives each the one that was taken for it.
func (q claimQueue) claimWithShares(ctx context.Context, pool *memlimit.Pool, shares map[int64]*memlimit.Share) ([]claim, error) {
	defer releaseAll(shares) // those that are left
	claims, err := q.Claim(ctx, len(shares))
	if err != nil { // any leases that were taken all the same run out
		return nil, err
	}
	for i, c := range claims {
		share, measured := shares[c.ID]
		if !measured { // the queue changed between the two statements
			share = pool.NewShare()
			share.Resize(shareFor(c.PromptBytes))
		}
		claims[i].share = share
		delete(shares, c.ID)
	}
	return claims, nil
}

func releaseAll(shares map[int64]*memlimit.Share) {
	for _, share := range shares {
		share.Release()
	}
}

// takeWhileRoom takes a share for each conversation in order, until one does not fit. It returns them by id.
func takeWhileRoom(due []store.DueConversation, take func(size int64) (*memlimit.Share, bool)) map[int64]*memlimit.Share {
	shares := map[int64]*memlimit.Share{}
	for _, c := range due {
		share, ok := take(shareFor(c.Bytes))
		if !ok {
			break
		}
		shares[c.ID] = share
	}
	return shares
}

// takeShares takes a share for each of the first due conversations, up to limit, until one does not fit. It returns them by id.
func (q memoryQueue) takeShares(ctx context.Context, limit int) (map[int64]*memlimit.Share, error) {
	first, err := q.Due(ctx, limit)
	if err != nil {
		return nil, err
	}
	shares := takeWhileRoom(first, q.pool.TryTake)
	if len(shares) == len(first) {
		q.pool.SetBacklog(0)
		return shares, nil
	}
	due, err := q.store.Read(ctx).CountDue()
	q.pool.SetBacklog(max(due-len(shares), 1))
	if err == nil && len(shares) == 0 {
		err = dispatch.ErrNoRoom
	}
	return shares, err
}

// claimWithShare is claimInTransaction if there is memory for the conversation's turn. Otherwise it returns [store.ErrNotFound].
func (r *Runner) claimWithShare(tx *store.Tx, id int64) (claim, error) {
	due, err := tx.Claimable(id)
	if err != nil {
		return claim{}, err
	}
	share, ok := r.options.Memory.TryTake(shareFor(due.Bytes))
	if !ok {
		return claim{}, store.ErrNotFound
	}
	claimed := false
	tx.Finally(func(committed bool) {
		if !committed || !claimed {
			share.Release()
		}
	})
	c, err := r.claimInTransaction(tx, due)
	claimed = err == nil
	c.share = share
	return c, err
}

// adjustShare fits the turn's share to its entries, and returns errNoMemory if there is no room. The turn
// cannot wait for room, since the turns that have it might be waiting too.
func (t *turn) adjustShare(ctx context.Context) error {
	size := transcript.Bytes(t.entries)
	if !t.share.TryResize(shareFor(size)) {
		return errNoMemory
	}
	// Appending keeps the stored size right, so only the entries that the claim found are compared with it.
	if t.sizeChecked {
		return nil
	}
	t.sizeChecked = true
	found := t.entries
	for len(found) > 0 && found[len(found)-1].ID > t.conversation.LastEntry {
		found = found[:len(found)-1]
	}
	if off := transcript.Bytes(found) - t.conversation.PromptBytes; max(off, -off) <= tolerableError {
		return nil
	}
	return t.write(ctx, func(tx *store.Tx) error { return tx.SetPromptBytes(t.conversation.ID, size) })
}

// WholeText implements [agent.Journal]. If the store cannot give a trimmed text back, it returns the text's two ends.
func (t *turn) WholeText(ctx context.Context, id transcript.ID, result *transcript.Result) string {
	if !result.IsTrimmed() {
		return result.Text
	}
	stored, err := t.store.Read(ctx).Transcript(t.conversation.ID)(id, id)
	if err != nil || len(stored) == 0 || stored[0].Result == nil {
		t.log().Warn("cannot read an earlier result again", zap.Int64("entry", int64(id)), zap.Error(err))
		return result.Text
	}
	return stored[0].Result.Text
}

// waitForMemory gives up the conversation, to be claimed again with the share that its turn now needs.
// It is due from when the turn began, so that it goes ahead of the turns that have not.
func (t *turn) waitForMemory() error {
	return t.commit(func(tx *store.Tx) error {
		if err := tx.SetPromptBytes(t.conversation.ID, transcript.Bytes(t.entries)); err != nil {
			return err
		}
		return tx.Release(t.conversation.ID, transcript.OpenTurn(t.entries)[0].At)
	})
}

// growShare waits until a stateless turn's share fits its entries. Its transcript is not stored, so it must wait in memory.
func (s *statelessState) growShare(ctx context.Context) error {
	size := shareFor(transcript.Bytes(s.entries) + int64(len(s.input.Prompt)))
	if err := s.share.Grow(ctx, size); err != nil {
		return err
	}
	s.share.Resize(size) // the share that the caller took may be larger
	return nil
}
