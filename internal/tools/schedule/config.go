package schedule

import (
	"fmt"
	"time"

	"gatewayd/internal/assistant"
)

// Config is the schedules section of the configuration.
type Config struct {
	// TimeZone applies to jobs that name no zone, of people who have chosen none. If it is empty, the system's zone is used.
	TimeZone     string `mapstructure:"time_zone"`
	MaxPerPerson int    `mapstructure:"max_per_person" default:"20" min:"1" max:"1000"`
	// MinInterval is the shortest time allowed between two runs of a new job.
	MinInterval time.Duration `mapstructure:"min_interval" default:"5m" min:"1s"`
	// Calendar is the path of a file of holidays and of the weekend days that are worked instead.
	Calendar string `mapstructure:"calendar"`
}

// Validate reports the faults that field tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	ValidateZone(c.TimeZone, fault)
	if _, err := c.LoadCalendar(); err != nil {
		fault("calendar", err.Error(), `name a file of lines such as "2026-10-01..2026-10-07 off" and "2026-10-10 work"`)
	}
}

// ValidateZone reports a fault of the key time_zone unless name is empty or a time zone.
func ValidateZone(name string, fault func(key, cause, fix string)) {
	if name != "" && !assistant.IsZone(name) {
		fault("time_zone", fmt.Sprintf("%q is not a time zone", name), "name one such as Asia/Shanghai or UTC")
	}
}
