package store

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// allowedScans lists, by a part of their text, the statements that may read a table from end to end. None runs for a turn.
var allowedScans = []string{
	"FROM admissions WHERE bot = $1 AND state",    // an admin's list
	"DELETE FROM admissions WHERE id IN",          // retention
	"SELECT sealed FROM connections WHERE sealed", // stops at the first row, at the start
	"FROM damaged_rows WHERE found_at",            // it is nearly always empty
	"FROM damaged_rows WHERE bot",
	"FROM locks WHERE due_at",                                  // it has a row for each bot
	"ORDER BY active_at DESC, id DESC LIMIT 64) conversations", // one page, which has the table's name
	"FROM reservations WHERE expires_at >",                     // it holds only the calls in flight
	"replace(parts, b.id, '')",                                 // the removal of a damaged reply
	"replace(lower(name), lower($2), '')",                      // the search for a colleague by name
	"lower(name) LIKE",                                         // an operator's search by name
	"DELETE FROM posts WHERE id IN",                            // the erasure of all web chats
	"FROM schedules WHERE bot = $1 AND (person = $3 ",          // a person's list
}

// scanPattern matches a line of a query plan that reads a table with no key, or by the bot alone, which nearly all rows share.
var scanPattern = regexp.MustCompile(`^(?:SCAN (\w+)(?: USING (?:COVERING )?INDEX (\w+))?` +
	`|SEARCH (\w+) USING (?:COVERING )?INDEX (\w+) \(bot=\?\)|SEARCH (\w+) USING AUTOMATIC.*)$`)

func TestStatementsUseAnIndex(t *testing.T) {
	s := openAt(t, t.TempDir())
	q := s.Read(t.Context())
	tables, err := queryAll(q, scanValue[string], `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	check(t, err)
	partial, err := queryAll(q, scanValue[string], `SELECT name FROM sqlite_schema WHERE type = 'index' AND sql LIKE '% WHERE %'`)
	check(t, err)

	unused := slices.Clone(allowedScans)
	for _, statement := range append(sharedStatements(t), renewals(t, s)...) {
		if strings.Contains(statement, "current_schema") { // PostgreSQL's catalogue
			continue
		}
		plan, err := queryAll(q, func(line *string) []any { return []any{new(int), new(int), new(int), line} },
			"EXPLAIN QUERY PLAN "+statement, make([]any, 100)...)
		check(t, err)
		for _, line := range plan {
			found := scanPattern.FindStringSubmatch(line)
			if found == nil || !slices.Contains(tables, found[1]+found[3]+found[5]) || slices.Contains(partial, found[2]+found[4]) {
				continue
			}
			allows := func(part string) bool { return strings.Contains(statement, part) }
			unused = slices.DeleteFunc(unused, allows)
			if !slices.ContainsFunc(allowedScans, allows) {
				t.Errorf("%s in\n%s", line, statement)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("no statement that scans has %q", unused)
	}
}

// renewals returns the statements that renew leases, which are not constants.
func renewals(t *testing.T, s *Store) (found []string) {
	recording := s.WithFaults(Faults{
		Transaction: func(ctx context.Context, run func(context.Context, error) error) error { return run(ctx, nil) },
		Statement: func(query string) error {
			found = append(found, query)
			return nil
		},
	})
	for _, table := range []string{"conversations", "outbox", "schedules"} {
		_, err := recording.renew(t.Context(), table, []Lease{{ID: 1}})
		check(t, err)
	}
	return found
}
