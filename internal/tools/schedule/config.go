package schedule

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
)

// Config is the schedules section of the configuration.
type Config struct {
	// TimeZone applies to jobs that name no zone. If it is empty, the system's zone is used.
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
	if name != "" && !isZone(name) {
		fault("time_zone", fmt.Sprintf("%q is not a time zone", name), "name one such as Asia/Shanghai or UTC")
	}
}

// isZone reports whether name is a time zone. It refuses "Local", which would mean something else on another machine.
func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}

// systemZone names the system's time zone, or UTC if it has no name.
func systemZone() string {
	link, _ := os.Readlink("/etc/localtime")
	name := strings.TrimPrefix(cmp.Or(os.Getenv("TZ"), link), ":")
	if _, below, found := strings.Cut(name, "zoneinfo/"); found {
		name = below
	}
	if !isZone(name) {
		return "UTC"
	}
	return name
}
