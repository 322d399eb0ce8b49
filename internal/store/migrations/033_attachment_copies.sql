-- The inbox item whose attachment the blob holds. The blob expires once that item is settled.
ALTER TABLE blobs ADD COLUMN item BIGINT;
CREATE INDEX blobs_items ON blobs (item) WHERE item IS NOT NULL;
