-- The turns with a reply that was given up. A row outlasts that reply, and goes when it is sent again or the turn is deleted.
CREATE TABLE undelivered_turns (
    conversation BIGINT NOT NULL,
    turn         BIGINT NOT NULL,
    reply_key    TEXT   NOT NULL,
    PRIMARY KEY (conversation, turn, reply_key)
);

-- The turns of /v1, which have no row in the inbox, summed by the quarter of an hour in which they began.
CREATE TABLE stateless_activity (
    quarter BIGINT NOT NULL,
    bot     TEXT   NOT NULL,
    turns   BIGINT NOT NULL,
    failed  BIGINT NOT NULL,
    tokens  BIGINT NOT NULL,
    PRIMARY KEY (quarter, bot)
);
