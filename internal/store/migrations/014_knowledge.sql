-- The full-text indexes, each with a name. Package fulltext describes the format.
CREATE TABLE index_segments (
    id         {serial},
    name       TEXT    NOT NULL,
    first_item BIGINT  NOT NULL,
    last_item  BIGINT  NOT NULL,
    size       BIGINT  NOT NULL,
    live       BOOLEAN NOT NULL DEFAULT FALSE, -- false while it is written, and while it is deleted
    stale      BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX index_segments_names ON index_segments (name, live, first_item);

CREATE TABLE index_buckets (
    segment BIGINT NOT NULL,
    number  BIGINT NOT NULL,
    data    BYTEA  NOT NULL,
    PRIMARY KEY (segment, number)
);

CREATE TABLE knowledge_bases (
    name       TEXT PRIMARY KEY,
    started_at BIGINT, -- of the latest sync
    synced_at  BIGINT, -- the end of the latest sync that reached its end
    report     TEXT NOT NULL
);

-- A row is one version of a document. It is live once all of it is stored and indexed, until the next version is.
CREATE TABLE knowledge_documents (
    id         {serial},
    base       TEXT    NOT NULL,
    source     TEXT    NOT NULL,
    source_key TEXT    NOT NULL,
    version    TEXT    NOT NULL,
    path       TEXT    NOT NULL,
    title      TEXT    NOT NULL,
    link       TEXT    NOT NULL,
    skipped    TEXT    NOT NULL, -- why it has no chunks; empty if it was read
    chunks     BIGINT  NOT NULL,
    live       BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX knowledge_documents_bases ON knowledge_documents (base, live, id);

CREATE TABLE knowledge_chunks (
    id       {serial},
    base     TEXT   NOT NULL,
    document BIGINT NOT NULL,
    section  TEXT   NOT NULL,
    page     BIGINT NOT NULL,
    text     TEXT   NOT NULL
);
CREATE INDEX knowledge_chunks_bases ON knowledge_chunks (base, id);
CREATE INDEX knowledge_chunks_documents ON knowledge_chunks (document, id);

-- A chunk's embedding. signs has a bit for each dimension, and vector a byte. Both are empty if the model refused the chunk.
CREATE TABLE knowledge_vectors (
    chunk  BIGINT PRIMARY KEY,
    base   TEXT  NOT NULL,
    model  TEXT  NOT NULL,
    signs  BYTEA NOT NULL,
    vector BYTEA NOT NULL
);
-- A search scans this index, and not the table with its long rows.
CREATE INDEX knowledge_vectors_signs ON knowledge_vectors (base, model, chunk, signs);
