-- Unpacking compressed buckets takes a quarter of the time of a search.
{postgres} ALTER TABLE index_buckets ALTER data SET STORAGE EXTERNAL;
