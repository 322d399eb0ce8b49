package assistant

import (
	"cmp"
	"os"
	"strings"
	"sync"
	"time"
)

// IsZone reports whether name is a time zone. It refuses "Local", which would mean something else on another machine.
func IsZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}

// ZoneName returns a zone's IANA name. For the system's zone, that is UTC if it has no name.
func ZoneName(zone *time.Location) string {
	if name := zone.String(); name != "Local" && !strings.HasPrefix(name, "/") {
		return name
	}
	return systemZoneOnce()
}

var systemZoneOnce = sync.OnceValue(SystemZone)

// SystemZone names the system's time zone, or UTC if it has no name.
func SystemZone() string {
	link, _ := os.Readlink("/etc/localtime")
	name := strings.TrimPrefix(cmp.Or(os.Getenv("TZ"), link), ":")
	if _, below, found := strings.Cut(name, "zoneinfo/"); found {
		name = below
	}
	if !IsZone(name) {
		return "UTC"
	}
	return name
}

// FindZone returns the IANA name of a zone as a person may type it: in any case, with spaces, or as only its city.
func FindZone(typed string) (name string, found bool) {
	typed = strings.Join(strings.Fields(typed), "_")
	capitalised := capitaliseWords(typed)
	// The usual spelling comes first, because a file system that ignores case finds a zone under any spelling.
	candidates := []string{capitalised, typed, strings.ToUpper(typed)}
	if len(typed) <= len("UTC") {
		candidates = []string{strings.ToUpper(typed)}
	}
	for _, region := range []string{"Asia", "Europe", "America", "Africa", "Australia", "Pacific", "Atlantic", "Indian"} {
		candidates = append(candidates, region+"/"+capitalised)
	}
	for _, candidate := range candidates {
		if IsZone(candidate) {
			return candidate, true
		}
	}
	return "", false
}

// capitaliseWords gives each word of a zone's name a capital first letter, and small letters after it.
func capitaliseWords(name string) string {
	letters := []byte(strings.ToLower(name))
	for i, letter := range letters {
		beginsWord := i == 0 || strings.IndexByte("/_-", letters[i-1]) >= 0
		if beginsWord && 'a' <= letter && letter <= 'z' {
			letters[i] = letter - 'a' + 'A'
		}
	}
	return string(letters)
}
