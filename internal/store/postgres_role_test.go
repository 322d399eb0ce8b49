package store

import (
	"net/url"
	"testing"

	pgtest "gatewayd/test/postgres"
)

// The other tests connect as the superuser, which the manual does not ask for.
func TestPostgresOwnerOfTheDatabaseNeedsNoOtherRight(t *testing.T) {
	t.Parallel()
	asSuperuser, dir := server.Database(t), t.TempDir()
	u, err := url.Parse(asSuperuser)
	check(t, err)
	role := "owner_of_" + u.Path[1:]
	u.User = url.UserPassword(role, "secret")
	config := Config{URL: u.String()}
	pgtest.Exec(t, asSuperuser, `CREATE ROLE `+role+` LOGIN PASSWORD 'secret'; REVOKE CREATE ON SCHEMA public FROM PUBLIC`)
	_, err = Inspect(t.Context(), dir, config)
	expectError(t, err, "may not create tables")

	pgtest.Exec(t, asSuperuser, `ALTER DATABASE `+u.Path[1:]+` OWNER TO `+role+`; GRANT CREATE ON SCHEMA public TO pg_database_owner`)
	source, err := Open(t.Context(), dir, Config{})
	check(t, err)
	commitMessage(t, source, "a", "m1")
	check(t, source.Close())
	_, err = Copy(t.Context(), dir, config.URL)
	check(t, err)
	claim(t, openWith(t, dir, config), 1)
	openSnapshot(t, location{dir, config})
}
