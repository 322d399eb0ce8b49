-- Budgets can be in money, and by the month.
ALTER TABLE reservations ADD COLUMN cost DOUBLE PRECISION NOT NULL DEFAULT 0;

-- The running totals are sums of usage, and the next model call starts them again with their new columns.
DELETE FROM agent_totals;
ALTER TABLE agent_totals ADD COLUMN cost DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE agent_totals ADD COLUMN month_tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agent_totals ADD COLUMN month_cost DOUBLE PRECISION NOT NULL DEFAULT 0;
