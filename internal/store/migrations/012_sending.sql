-- An urgent reply is claimed before all others: it is a control reply, or is ahead of one in its lane.
ALTER TABLE outbox ADD COLUMN urgent BOOLEAN NOT NULL DEFAULT FALSE;
-- A person has stopped the reply, so those of its parts that can be dropped are not sent.
ALTER TABLE outbox ADD COLUMN stopped BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX outbox_urgent ON outbox (bot, due_at) WHERE urgent AND due_at IS NOT NULL;

-- A blob with a size has its content in blob_pieces. One without has it in data, as schema 8 stored it.
ALTER TABLE blobs ADD COLUMN size BIGINT;
-- The post of the web chat that shows the blob, which then lasts as long as that post.
ALTER TABLE blobs ADD COLUMN post BIGINT;
-- Set while nothing refers to the blob: the time from which it may be deleted.
ALTER TABLE blobs ADD COLUMN expires_at BIGINT;
CREATE INDEX blobs_conversations ON blobs (conversation);
CREATE INDEX blobs_posts ON blobs (post) WHERE post IS NOT NULL;
CREATE INDEX blobs_expiring ON blobs (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE blob_pieces (
    blob_id TEXT   NOT NULL,
    number  BIGINT NOT NULL,
    data    BYTEA  NOT NULL,
    PRIMARY KEY (blob_id, number)
);
