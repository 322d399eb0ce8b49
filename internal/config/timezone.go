package config

import (
	"cmp"
	"time"

	"gatewayd/internal/tools/schedule"
)

// Location returns the time zone in which people are shown times, or nil if that is left to the system.
func (c *Config) Location() *time.Location {
	name := cmp.Or(c.TimeZone, c.Schedules.TimeZone)
	if name == "" {
		return nil
	}
	location, _ := time.LoadLocation(name) // Load has checked the name
	return location
}

// ScheduleSettings returns the schedules section, with time_zone as the zone of jobs if the section names none.
func (c *Config) ScheduleSettings() schedule.Config {
	settings := c.Schedules
	settings.TimeZone = cmp.Or(settings.TimeZone, c.TimeZone)
	return settings
}
