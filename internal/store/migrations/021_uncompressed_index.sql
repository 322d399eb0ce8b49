-- A search reads megabytes of buckets, which PostgreSQL would otherwise have to decompress each time.
{postgres} ALTER TABLE index_buckets ALTER data SET STORAGE EXTERNAL;
