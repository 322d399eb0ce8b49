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

// zoneAliases has what people commonly call a zone, where IANA has no such name.
var zoneAliases = map[string]string{
	"beijing": "Asia/Shanghai", "china": "Asia/Shanghai", "北京": "Asia/Shanghai", "上海": "Asia/Shanghai", "中国": "Asia/Shanghai",
	"东八区": "Asia/Shanghai", "香港": "Asia/Hong_Kong", "台北": "Asia/Taipei", "新加坡": "Asia/Singapore", "东京": "Asia/Tokyo",
	"伦敦": "Europe/London", "纽约": "America/New_York", "洛杉矶": "America/Los_Angeles",
}

// FindZone returns the IANA name of a zone as a person may type it: in any case,
// with spaces, as only its city, by a common name, or as an offset from UTC.
func FindZone(typed string) (name string, found bool) {
	if name, found := findOffset(typed); found {
		return name, true
	}
	if name, found := zoneAliases[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(typed)), "时间")]; found {
		return name, true
	}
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
