-- The text of an open turn's unfinished model call, which its preview has shown. It outlasts a crash here.
CREATE TABLE shown_texts (
    conversation BIGINT PRIMARY KEY,
    follows      BIGINT NOT NULL, -- the entry with the turn's previous answer, or else the turn's first entry
    text         TEXT   NOT NULL
);
