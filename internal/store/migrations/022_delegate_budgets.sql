-- The tokens of a task that runs as another agent count against that agent's daily budgets too.
ALTER TABLE usage ADD COLUMN delegate TEXT NOT NULL DEFAULT '';
CREATE INDEX usage_delegates ON usage (day, delegate, bot, person) WHERE delegate <> '';
ALTER TABLE reservations ADD COLUMN delegate TEXT NOT NULL DEFAULT '';
