-- The directory: what a bot knows about the people who talk to it.
CREATE TABLE people (
    bot          TEXT NOT NULL,
    person       TEXT NOT NULL,
    name         TEXT NOT NULL DEFAULT '',
    departments  TEXT NOT NULL DEFAULT '', -- their names, a line each
    zone         TEXT NOT NULL DEFAULT '', -- the time zone that the person chose
    looked_up_at BIGINT,                   -- when the platform was last asked for the name
    PRIMARY KEY (bot, person)
);
CREATE INDEX people_looked_up ON people (looked_up_at);
