package assistant

import (
	"regexp"
	"strconv"
	"strings"
)

// offsetPattern matches an offset from UTC in capitals and without spaces, such as UTC+8, GMT-05:00 or +0530.
var offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?$`)

// zonesByOffset has a zone without summer time for those offsets that are not whole hours, and so have no zone of their own.
var zonesByOffset = map[string]string{
	"+3:30": "Asia/Tehran", "+4:30": "Asia/Kabul", "+5:30": "Asia/Kolkata", "+5:45": "Asia/Kathmandu",
	"+6:30": "Asia/Yangon", "+8:45": "Australia/Eucla", "+9:30": "Australia/Darwin", "-9:30": "Pacific/Marquesas",
}

// findOffset returns the IANA name of the zone that is always at an offset from UTC.
func findOffset(typed string) (name string, found bool) {
	typed = strings.NewReplacer(" ", "", "＋", "+", "－", "-", "−", "-", "：", ":").Replace(strings.ToUpper(typed))
	match := offsetPattern.FindStringSubmatch(typed)
	if match == nil {
		return "", false
	}
	sign, minutes := match[1], match[3]
	hours, _ := strconv.Atoi(match[2]) // the pattern allows only digits
	switch {
	case minutes != "" && minutes != "00":
		name = zonesByOffset[sign+strconv.Itoa(hours)+":"+minutes]
	case hours == 0:
		name = "UTC"
	case sign == "+": // IANA's names have the opposite sign
		name = "Etc/GMT-" + strconv.Itoa(hours)
	default:
		name = "Etc/GMT+" + strconv.Itoa(hours)
	}
	if !IsZone(name) {
		return "", false
	}
	return name, true
}

// ZoneLabel returns a zone's IANA name as people and models should read it. Both would take Etc/GMT-8 for UTC-8, so it gives UTC+8.
func ZoneLabel(name string) string {
	name = strings.Replace(name, "Etc/GMT-", "UTC+", 1)
	return strings.Replace(name, "Etc/GMT+", "UTC-", 1)
}
