-- A turn that waits, or has waited, for a model that is down. The row goes when the turn ends.
CREATE TABLE model_waits (
    conversation BIGINT NOT NULL PRIMARY KEY,
    bot          TEXT   NOT NULL,
    model        TEXT   NOT NULL,
    since        BIGINT, -- null once the model has responded to this turn
    probe_at     BIGINT  -- no turn probes the model before this time; null once this turn has been woken for good
);
CREATE INDEX model_waits_probes ON model_waits (model, probe_at) WHERE probe_at IS NOT NULL;
CREATE INDEX model_waits_open ON model_waits (bot) WHERE since IS NOT NULL;

-- Tokens that are held back from the daily budgets for a model call in flight.
CREATE TABLE reservations (
    id           TEXT   NOT NULL PRIMARY KEY,
    agent        TEXT   NOT NULL,
    bot          TEXT   NOT NULL,
    person       TEXT   NOT NULL,
    conversation BIGINT NOT NULL,
    epoch        BIGINT NOT NULL, -- of the conversation's lease
    tokens       BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL
);
CREATE INDEX reservations_payers ON reservations (agent, bot, person);
CREATE INDEX reservations_people ON reservations (bot, person);

-- The running sum of one day's usage, for each agent that has a daily budget.
CREATE TABLE agent_totals (
    agent  TEXT   NOT NULL PRIMARY KEY,
    day    TEXT   NOT NULL,
    tokens BIGINT NOT NULL
);
