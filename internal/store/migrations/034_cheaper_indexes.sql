-- Every claim and release changed both this index and conversations_due_by_priority, which holds the same rows.
DROP INDEX conversations_due;

-- For a list of more than two values, SQLite built a temporary table whenever a message was stored or settled.
DROP INDEX inbox_unanswered;
CREATE INDEX inbox_unanswered ON inbox (id) WHERE reason <> '' AND reason <> 'answered' AND reason <> 'compressed' AND reason <> 'command';
