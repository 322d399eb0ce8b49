package tracing

import (
	"context"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

const botKey = attribute.Key("gatewayd.bot")

// StartReceive begins the trace of a message that has arrived.
func (t *Tracer) StartReceive(ctx context.Context, bot, platform, message string) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, "", spanName("receive", bot), trace.SpanKindConsumer,
		botKey.String(bot), attribute.String("messaging.system", platform), attribute.String("messaging.message.id", message))
}

// StartPost begins the trace of a message that a program asks a bot to post or answer.
func (t *Tracer) StartPost(ctx context.Context, bot string) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, "", spanName("post", bot), trace.SpanKindServer, botKey.String(bot))
}

// StartHook begins the trace of a delivery to a hook.
func (t *Tracer) StartHook(ctx context.Context, bot, hook string) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, "", spanName("hook", hook), trace.SpanKindServer, botKey.String(bot))
}

// StartJob begins the trace of a job that has fallen due.
func (t *Tracer) StartJob(ctx context.Context, bot string, job int64) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, "", spanName("fire", bot), trace.SpanKindInternal, botKey.String(bot), attribute.Int64("gatewayd.schedule", job))
}

// StartCommand begins the span of a command that had to wait for its conversation.
func (t *Tracer) StartCommand(ctx context.Context, parent Parent, bot, command string) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, parent, spanName("command", command), trace.SpanKindInternal, botKey.String(bot))
}

// StartPrepare begins the span in which messages get their names, quotes and attachments, and are moderated.
func (t *Tracer) StartPrepare(ctx context.Context, parent Parent, bot string) *Span {
	if t == nil {
		return nil
	}
	return t.start(ctx, parent, spanName("prepare", bot), trace.SpanKindInternal, botKey.String(bot))
}

// StartModeration begins the span of a request to a moderation service, below the current span. It returns nil if there is none.
func StartModeration(ctx context.Context, direction string) *Span {
	current := Current(ctx)
	if current == nil {
		return nil
	}
	return current.tracer.start(ctx, "", spanName("moderate", direction), trace.SpanKindClient)
}

// Turn describes the work on a turn under one claim. A turn that waits or is taken over has a span for each claim.
type Turn struct {
	// Parent is that of the turn's first inbox item.
	Parent       Parent
	Bot          string
	Agent        string
	Conversation int64
	ID           int64
	Resumed      bool
	Task         bool
}

// StartTurn begins the span of a turn.
func (t *Tracer) StartTurn(ctx context.Context, turn Turn) *Span {
	if t == nil {
		return nil
	}
	s := t.start(ctx, turn.Parent, spanName("invoke_agent", turn.Agent), trace.SpanKindInternal,
		operationKey.String("invoke_agent"), providerKey.String(serviceName), attribute.String("gen_ai.agent.name", turn.Agent),
		botKey.String(turn.Bot), attribute.Bool("gatewayd.resumed", turn.Resumed), attribute.Bool("gatewayd.task", turn.Task))
	if turn.Conversation != 0 {
		s.span.SetAttributes(
			attribute.String("gen_ai.conversation.id", strconv.FormatInt(turn.Conversation, 10)), attribute.Int64("gatewayd.turn", turn.ID))
	}
	return s
}

// StartSend begins the span of one attempt at a part of a reply. It returns nil for a reply that belongs to no trace.
func (t *Tracer) StartSend(ctx context.Context, parent Parent, bot string, attempt int) *Span {
	if t == nil || parent == "" {
		return nil
	}
	return t.start(ctx, parent, spanName("send", bot), trace.SpanKindProducer, botKey.String(bot), attribute.Int("gatewayd.attempt", attempt))
}
