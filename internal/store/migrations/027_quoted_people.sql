-- The conversations whose entries repeat a person's words, so that erasing the person need not read every transcript.
-- An empty person marks a conversation that is older than this table, and so may quote anyone.
CREATE TABLE quoted_people (
    person       TEXT   NOT NULL,
    conversation BIGINT NOT NULL,
    PRIMARY KEY (person, conversation)
);
CREATE INDEX quoted_people_conversations ON quoted_people (conversation);
INSERT INTO quoted_people (person, conversation) SELECT '', id FROM conversations;
