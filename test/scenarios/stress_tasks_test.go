//go:build stress

package scenarios

import "testing"

func TestStressBackgroundTasksThroughKills(t *testing.T) {
	kill := (*storm).killMostActive
	backgroundTasksThrough(t, 200, kill, kill, kill)
}

func TestStressBackgroundTasksThroughFreezes(t *testing.T) {
	freeze := (*storm).freezeMostActive
	backgroundTasksThrough(t, 200, freeze, freeze)
}

func TestStressWaitingParentsDelayNoOtherChat(t *testing.T) { parentsDelayNoOtherChat(t, 500, 64) }
