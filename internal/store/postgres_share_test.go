package store

import (
	"fmt"
	"net/url"
	"testing"

	"golang.org/x/sync/errgroup"

	pgtest "gatewayd/test/postgres"
)

func TestPostgresFewConnectionsAreShared(t *testing.T) {
	for _, limit := range []int{2, 3, 6} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			asSuperuser := server.Database(t)
			u, err := url.Parse(asSuperuser)
			check(t, err)
			database := u.Path[1:]
			role := "limited_" + database
			u.User = url.UserPassword(role, "secret")
			pgtest.Exec(t, asSuperuser, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'secret' CONNECTION LIMIT %d;
				ALTER DATABASE %s OWNER TO %[1]s`, role, limit, database))
			s := openURL(t, u.String())

			const people = 60
			var group errgroup.Group
			for i := range people {
				group.Go(func() error {
					if _, err := s.Read(t.Context()).CountOpen("main"); err != nil {
						return err
					}
					return s.Write(t.Context(), func(tx *Tx) error { return accept(tx, fmt.Sprint("chat", i), fmt.Sprint("m", i)) })
				})
			}
			check(t, group.Wait())
			claim(t, s, people)
		})
	}
}
