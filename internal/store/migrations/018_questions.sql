-- The latest question that an open turn has put to the person who asked. The row is deleted when the turn ends.
CREATE TABLE questions (
    conversation BIGINT PRIMARY KEY,
    id           TEXT   NOT NULL UNIQUE, -- what a button knows it by
    call_key     TEXT   NOT NULL,
    bot          TEXT   NOT NULL,
    asker        TEXT   NOT NULL,
    state        TEXT   NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    body         TEXT   NOT NULL
);
CREATE INDEX questions_askers ON questions (bot, asker);
CREATE INDEX questions_created ON questions (created_at);
