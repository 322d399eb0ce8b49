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
