-- The names that operators see: those of groups, and of people who wrote but have no name in the directory.
CREATE TABLE names (
    bot          TEXT   NOT NULL,
    id           TEXT   NOT NULL,
    kind         TEXT   NOT NULL, -- person or group
    name         TEXT   NOT NULL, -- empty if the platform gave none
    looked_up_at BIGINT NOT NULL,
    PRIMARY KEY (bot, id)
);
CREATE INDEX names_looked_up ON names (looked_up_at);
