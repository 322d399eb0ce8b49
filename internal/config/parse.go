package config

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parse reads an item as the type of f, or of its elements, within the limits of f's tags.
func parse(it item, f field) (any, *faultText) {
	t := f.Type
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return parseBounded(it, f, parseDuration, "is not a duration with a unit", "write it like 30s, 5m, 1h30m or 7d")
	case zero.CanInt():
		return parseBounded(it, f, parseInt, "is not a whole number", "write it in digits, like 1000")
	case zero.CanFloat():
		return parseBounded(it, f, parseFloat, "is not a number", "write it like 0.75")
	case t.Kind() == reflect.String:
		return parseString(it, f)
	case t.Kind() == reflect.Bool:
		if b, ok := parseBool(it.text); ok {
			return b, nil
		}
		return nil, new(notBool(it.shown))
	}
	panic(fmt.Sprintf("config: field %s has the unsupported type %s", f.Name, f.Type))
}

// parseBounded reads an item and checks it against the min and max tags. Cause and fix word the fault if read fails.
func parseBounded[T cmp.Ordered](it item, f field, read func(string) (T, bool), cause, fix string) (any, *faultText) {
	n, ok := read(it.text)
	if !ok {
		return nil, &faultText{it.shown + " " + cause, fix}
	}
	if least, ok := read(f.Tag.Get("min")); ok && n < least {
		return nil, &faultText{it.shown + " is too small", "use at least " + f.Tag.Get("min")}
	}
	if most, ok := read(f.Tag.Get("max")); ok && n > most {
		return nil, &faultText{it.shown + " is too large", "use at most " + f.Tag.Get("max")}
	}
	return n, nil
}

func parseBool(text string) (b, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

func notBool(shown string) faultText {
	return faultText{shown + " is neither true nor false", "write true or false"}
}

// parseInt is decimal even after a leading zero. It takes 128_000, 128,000 and 128000.0, but not
// 128.000, whose dot separates thousands in some countries and decimals in others.
func parseInt(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	if !regexp.MustCompile(`^-?(\d+(_\d+)*|\d{1,3}(,\d{3})+)(\.00?)?$`).MatchString(text) {
		return 0, false
	}
	whole, _, _ := strings.Cut(text, ".")
	n, err := strconv.ParseInt(strings.NewReplacer("_", "", ",", "").Replace(whole), 10, 64)
	return n, err == nil
}

func parseFloat(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// parseDuration adds days to the units of [time.ParseDuration], and allows spaces.
func parseDuration(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(text, " ", "")
	if days, ok := strings.CutSuffix(text, "d"); ok {
		n, ok := parseFloat(days)
		d, err := time.ParseDuration(strconv.FormatFloat(24*n, 'f', -1, 64) + "h")
		return d, ok && err == nil
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}

func parseString(it item, f field) (string, *faultText) {
	if !f.is("verbatim") && strings.IndexAny(it.text, "“‘") == 0 && strings.TrimRight(it.text, "”’") != it.text {
		return "", &faultText{it.shown + " is in curly quotes", "use straight quotes, or none"}
	}
	words := f.choices()
	if word, ok := matchWord(it.text, words); ok {
		return word, nil
	}
	text := it.text
	ok := len(words) == 0
	form := "" // how a fault describes the format
	switch f.Tag.Get("format") {
	case "url":
		text, ok = cleanURL(text)
		form = "a URL that starts with https:// or http://"
	case "hostport":
		ok = isHostPort(text)
		form = "a host and port, such as 127.0.0.1:8080"
	}
	switch {
	case ok:
		return text, nil
	case len(words) == 0:
		return "", &faultText{it.shown + " is not valid here", "give " + form}
	case form == "":
		return "", &faultText{it.shown + " is not one of the choices", suggest(it.text, words)}
	}
	return "", &faultText{it.shown + " is not valid here", "use " + strings.Join(words, ", ") + " or " + form}
}

// matchWord finds text among words, in any letter case. Where true and false are words, so are yes and no.
func matchWord(text string, words []string) (string, bool) {
	if i := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, text) }); i >= 0 {
		return words[i], true
	}
	b, ok := parseBool(text)
	return strconv.FormatBool(b), ok && slices.Contains(words, strconv.FormatBool(b))
}

// cleanURL reports whether text is an http(s) URL, and returns it without the trailing slashes of its path.
func cleanURL(text string) (string, bool) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.Contains(text, " ") {
		return "", false
	}
	if u.RawQuery == "" {
		text = strings.TrimRight(text, "/")
	}
	return text, true
}

func isHostPort(text string) bool {
	host, port, splitErr := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return splitErr == nil && portErr == nil && !strings.ContainsAny(host, "/ ")
}
