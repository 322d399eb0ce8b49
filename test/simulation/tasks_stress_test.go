//go:build stress

package simulation

import (
	"fmt"
	"testing"
)

func TestStressRollbackAtEveryStatementOfTasks(t *testing.T) {
	faults := rollbackAtEach(simulate(t, fixedTaskPlan())["statements"])
	fmt.Printf("figure: %d statements: %v\n", len(faults), simulateEach(t, fixedTaskPlan, faults))
}
