//go:build stress

package scenarios

import "testing"

func TestStressBackgroundTasksThroughKills(t *testing.T) { backgroundTasksThroughKills(t, 200, 3) }

func TestStressWaitingParentsDelayNoOtherChat(t *testing.T) { parentsDelayNoOtherChat(t, 500, 64) }
