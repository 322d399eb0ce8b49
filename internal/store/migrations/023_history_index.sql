-- The items of the full-text index "history". A span is a few consecutive entries of one conversation.
CREATE TABLE history_spans (
    id           {serial},
    conversation BIGINT NOT NULL,
    first_entry  BIGINT NOT NULL,
    last_entry   BIGINT NOT NULL
);
CREATE INDEX history_spans_conversations ON history_spans (conversation, last_entry, first_entry, id);

-- Entries that were deleted or overwritten, and whose terms that index may still hold.
CREATE TABLE history_deletions (
    id           {serial},
    conversation BIGINT NOT NULL,
    first_entry  BIGINT NOT NULL,
    last_entry   BIGINT NOT NULL
);
