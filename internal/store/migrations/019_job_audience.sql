-- Whether a job's runs answer in its group even with what they have read with the owner's own rights.
-- The jobs that exist already have always done so.
ALTER TABLE schedules ADD COLUMN answers_in_chat BOOLEAN NOT NULL DEFAULT TRUE;
