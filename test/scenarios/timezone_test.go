package scenarios

import (
	"testing"

	"gatewayd/test/rig"
)

func TestTimesAreShownInTheConfiguredZone(t *testing.T) {
	t.Parallel()
	for name, zones := range map[string]rig.Config{
		"time_zone":           {"time_zone": "Asia/Tokyo", "schedules.time_zone": "Europe/Berlin"},
		"schedules.time_zone": {"schedules.time_zone": "Asia/Tokyo"},
	} {
		t.Run(name, func(t *testing.T) {
			zones["agents.default.budget.user_daily_tokens"] = 100_000
			s := startApprovalScene(t, zones)
			s.exchange("/usage", "00:00 JST")
			s.pay(1)
			s.awaitWords(s.group, " JST, here or with")
		})
	}
}
