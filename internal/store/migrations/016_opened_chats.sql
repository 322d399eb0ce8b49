-- The direct chat of each person who has opened one. A row is why they are not welcomed again, so only erasure removes it.
CREATE TABLE opened_chats (
    bot    TEXT NOT NULL,
    person TEXT NOT NULL,
    chat   TEXT NOT NULL,
    PRIMARY KEY (bot, person)
);
