-- The console's sessions. No row holds a cookie or a token.
CREATE TABLE sessions (
    id          TEXT PRIMARY KEY, -- the digest of the cookie's value
    person      TEXT   NOT NULL,
    name        TEXT   NOT NULL,
    group_names TEXT   NOT NULL,  -- a line each
    proof       TEXT   NOT NULL,  -- binds the session to the token or the provider with which it began
    expires_at  BIGINT NOT NULL
);
CREATE INDEX sessions_people ON sessions (person);
CREATE INDEX sessions_expiry ON sessions (expires_at);
