-- The bots whose agents have been configured with the prompt, a line each.
ALTER TABLE prompts ADD COLUMN bots TEXT NOT NULL DEFAULT '';
