-- The rows that could not be read and were set aside. Most keep their bytes where they are.
CREATE TABLE damaged_rows (
    conversation BIGINT NOT NULL,
    kind         TEXT   NOT NULL,
    row_key      TEXT   NOT NULL,
    bot          TEXT   NOT NULL,
    person       TEXT   NOT NULL, -- whose content it is; empty if there is none
    found_at     BIGINT NOT NULL,
    content      TEXT   NOT NULL, -- the bytes of a row that had to be overwritten or deleted
    PRIMARY KEY (conversation, kind, row_key)
);

-- A suspect is a conversation whose turn has crashed. Suspects resume a few at a time.
ALTER TABLE conversations ADD COLUMN held_back BOOLEAN NOT NULL DEFAULT FALSE; -- it waits for other suspects
ALTER TABLE conversations ADD COLUMN resumed_at BIGINT;                        -- when it last resumed as a suspect
CREATE INDEX conversations_suspects ON conversations (crashes, id) WHERE crashes > 0;
