package store

import (
	"testing"
)

func TestInspectionReadsBesideADaemonAndMigratesNothing(t *testing.T) {
	t.Parallel()
	s, at := openWithLocation(t)
	commitMessage(t, s, "a", "m1")
	inspect := func() (*Inspection, error) { return Inspect(t.Context(), at.dataDir, at.config) }
	commit(t, s, func(tx *Tx) error { return tx.exec(`DELETE FROM goose_db_version WHERE version_id > 1`) })
	for range 2 {
		db, err := inspect()
		check(t, err)
		_, err = db.Item("main", "m1")
		check(t, err)
		if db.Schema != 1 || db.Latest <= 1 {
			t.Errorf("the schema is %d of %d, want the first still", db.Schema, db.Latest)
		}
		check(t, db.Close())
	}
	claim(t, s, 1)

	commit(t, s, func(tx *Tx) error {
		return tx.exec(`UPDATE goose_db_version SET version_id = 9999 WHERE version_id = 1`)
	})
	_, err := inspect()
	expectError(t, err, "newer gatewayd")
}
