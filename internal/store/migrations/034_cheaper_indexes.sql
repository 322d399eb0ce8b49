-- conversations_due_by_priority holds the same rows, and each index costs every claim and release a write.
DROP INDEX conversations_due;

-- For a list of more than two values, SQLite builds a temporary table whenever a message is stored or settled.
DROP INDEX inbox_unanswered;
CREATE INDEX inbox_unanswered ON inbox (id) WHERE reason <> '' AND reason <> 'answered' AND reason <> 'compressed' AND reason <> 'command';
