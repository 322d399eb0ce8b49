-- The turn that wrote a reply, or 0 for one of the gateway's own and for those from before this column.
ALTER TABLE outbox ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sent ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;

-- What each person last said of a turn's answer, with a button or a reaction.
CREATE TABLE ratings (
    id             {serial},
    bot            TEXT   NOT NULL,
    conversation   BIGINT NOT NULL,
    turn           BIGINT NOT NULL,
    person         TEXT   NOT NULL,
    rating         TEXT   NOT NULL, -- good or bad
    emoji          TEXT   NOT NULL, -- the reaction that gave it; empty for a button
    reason         TEXT   NOT NULL,
    agent          TEXT   NOT NULL, -- copied from the turn, as is prompt_version, so that the counts outlast the transcript
    prompt_version TEXT   NOT NULL,
    at             BIGINT NOT NULL,
    UNIQUE (conversation, turn, person)
);
CREATE INDEX ratings_people ON ratings (bot, person, at);
CREATE INDEX ratings_times ON ratings (at);

-- Each system prompt that an agent has been configured with. A version is a digest of the text.
CREATE TABLE prompts (
    version  TEXT PRIMARY KEY,
    text     TEXT   NOT NULL,
    added_at BIGINT NOT NULL
);

-- The person's departments on the day of the usage, as in people.departments.
ALTER TABLE usage ADD COLUMN departments TEXT NOT NULL DEFAULT '';
