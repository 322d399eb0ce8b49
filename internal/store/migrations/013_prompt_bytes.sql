-- About how much the next turn of a conversation will load. The first turn after the upgrade corrects the zero.
ALTER TABLE conversations ADD COLUMN prompt_bytes BIGINT NOT NULL DEFAULT 0;
