-- The groups that gave a member a role at their latest sign-in, one on each line. NULL if they have not signed in since this column came.
ALTER TABLE people ADD COLUMN member_groups TEXT;
