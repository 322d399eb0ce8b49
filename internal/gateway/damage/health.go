package damage

import (
	"fmt"
	"time"

	"gatewayd/internal/store"
)

// warnFor is how long health mentions a damaged row after it was set aside.
const warnFor = 24 * time.Hour

// Warnings names the rows that were set aside lately. It names none if it cannot read the store, which is a problem of its own.
func Warnings(q store.Queries) []string {
	counts, _ := q.CountDamage(q.Now().Add(-warnFor))
	var warnings []string
	for _, kind := range store.RowKinds() {
		if counts[kind] > 0 {
			warnings = append(warnings,
				fmt.Sprintf("store: damaged %s rows set aside in the last day: %d; run gatewayd doctor", kind, counts[kind]))
		}
	}
	return warnings
}
