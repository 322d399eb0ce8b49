//go:build !race

package fakeclock

const raceEnabled = false
