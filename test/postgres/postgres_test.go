package postgres

import "testing"

func TestDatabasesAreSeparateAndSurviveARestart(t *testing.T) {
	s := New(t)
	first, second := s.Database(t), s.Database(t)
	Exec(t, first, "CREATE TABLE kept (n INT)")
	s.Stop()
	if execute(first, "SELECT 1") == nil {
		t.Error("a stopped server answered")
	}
	s.Restart(t)
	Exec(t, first, "TABLE kept")
	if execute(second, "TABLE kept") == nil {
		t.Error("one database has another's table")
	}
}

func TestMigrationRunsOnceAndEachCopyIsSeparate(t *testing.T) {
	s := New(t)
	runs := 0
	migrate := func(t testing.TB, url string) {
		runs++
		Exec(t, url, "CREATE TABLE made (n INT)")
	}
	for range 2 {
		Exec(t, s.Migrated(t, migrate), "DROP TABLE made")
	}
	if runs != 1 {
		t.Errorf("the migration ran %d times", runs)
	}
}
