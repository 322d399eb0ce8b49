-- A reply keeps the span under which it was queued, as a W3C traceparent, so that its delivery is in the same trace.
ALTER TABLE outbox ADD COLUMN trace_parent TEXT NOT NULL DEFAULT '';
