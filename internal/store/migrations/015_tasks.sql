-- A task is a conversation with a parent. It is claimed after people's conversations, until it is stopped.
ALTER TABLE conversations ADD COLUMN parent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN agent TEXT NOT NULL DEFAULT ''; -- empty is the chat's
ALTER TABLE conversations ADD COLUMN low_priority BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX conversations_due_by_priority ON conversations (low_priority, due_at) WHERE due_at IS NOT NULL;

-- The delegation that a message is a goal or the report of, if any.
ALTER TABLE inbox ADD COLUMN delegation BIGINT NOT NULL DEFAULT 0;

-- One row for the tasks that were started together, and whose results arrive together.
CREATE TABLE delegations (
    id         {serial},
    call_key   TEXT    NOT NULL UNIQUE,
    bot        TEXT    NOT NULL,
    person     TEXT    NOT NULL,
    name       TEXT    NOT NULL,
    parent     BIGINT  NOT NULL,
    turn       BIGINT  NOT NULL, -- the parent's turn that started it; 0 for a command
    tree       TEXT    NOT NULL, -- the id of the message that it goes back to
    chat       TEXT    NOT NULL,
    thread     TEXT    NOT NULL,
    direct     BOOLEAN NOT NULL,
    anchor     TEXT    NOT NULL,
    language   TEXT    NOT NULL,
    background BOOLEAN NOT NULL,
    unattended BOOLEAN NOT NULL,
    privacy    BIGINT  NOT NULL,
    cards      BIGINT  NOT NULL DEFAULT 0, -- the version of its card that was posted last
    started_at BIGINT  NOT NULL,
    closed_at  BIGINT
);
CREATE INDEX delegations_parents ON delegations (parent);
CREATE INDEX delegations_trees ON delegations (tree, bot);
CREATE INDEX delegations_open ON delegations (bot, person) WHERE closed_at IS NULL;

CREATE TABLE tasks (
    conversation BIGINT PRIMARY KEY,
    delegation   BIGINT NOT NULL,
    title        TEXT   NOT NULL,
    goal_hash    TEXT   NOT NULL,
    outcome      TEXT   NOT NULL DEFAULT '',
    ended_at     BIGINT,
    result       TEXT   NOT NULL DEFAULT '{}' -- kept until the delegation is closed
);
CREATE INDEX tasks_delegations ON tasks (delegation);
CREATE INDEX tasks_open ON tasks (delegation) WHERE ended_at IS NULL;
