package outbox

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// MarkDroppable lets /stop drop the parts that show something. With keepFirst it spares the first of them,
// which takes the place of a preview that the person has read. Parts that only remove a preview are always sent.
func MarkDroppable(parts []chat.Part, keepFirst bool) {
	for i, part := range parts {
		if showsSomething(part) {
			parts[i].Droppable = !keepFirst
			keepFirst = false
		}
	}
}

func showsSomething(part chat.Part) bool { return part.Text != "" || part.File != nil }

// Droppable returns the replies of a conversation to an address that have parts which [store.Tx.StopReply] would drop.
func (o *Outbox) Droppable(tx *store.Tx, conversation int64, to chat.Address) ([]store.OutboxReply, error) {
	return tx.DroppableReplies(o.options.Bot, laneOf(to), conversation)
}

// dropStoppedParts removes the droppable parts from a reply that a person has stopped. A first part that may
// be on its way is settled before that, or it could still arrive after the replies that follow it.
func (o *Outbox) dropStoppedParts(ctx context.Context, reply *store.OutboxReply) error {
	isDroppable := func(part chat.Part) bool { return part.Droppable }
	if !reply.Stopped || !reply.UnsureSince.IsZero() || !slices.ContainsFunc(reply.Parts, isDroppable) {
		return nil
	}
	var blobs []string
	for _, part := range reply.Parts {
		if part.Droppable && part.File != nil {
			blobs = append(blobs, part.File.Blob)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(reply.Parts), isDroppable)
	o.options.Metrics.count(reply.Bot, dropped)
	o.log(*reply).Info("dropped the unsent parts of a stopped reply", zap.Int("parts", len(reply.Parts)-len(kept)))
	reply.Parts = kept
	return o.advance(ctx, reply, blobs, func(*store.Tx) error { return nil })
}
