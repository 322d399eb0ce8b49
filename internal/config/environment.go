package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const overridePrefix = "GATEWAYD_"

// readShorthand defines the model and the bot "main" from the variables that stand in for a file.
func (l *loader) readShorthand() {
	for _, s := range []struct{ variable, key string }{
		{"OPENAI_BASE_URL", "models.main.base_url"},
		{"OPENAI_API_KEY", "models.main.api_keys"},
		{"OPENAI_MODEL", "models.main.name"},
		{"FEISHU_APP_ID", "bots.main.app_id"},
		{"FEISHU_APP_SECRET", "bots.main.app_secret"},
		{"FEISHU_DOMAIN", "bots.main.domain"},
		{"FEISHU_CONNECTION_MODE", "bots.main.mode"},
		{"FEISHU_ENCRYPT_KEY", "bots.main.encrypt_key"},
		{"FEISHU_VERIFICATION_TOKEN", "bots.main.verification_token"},
		{"FEISHU_ALLOWED_USERS", "bots.main.allow_users"},
		{"FEISHU_REQUIRE_MENTION", "bots.main.require_mention"},
		{"FEISHU_ADMINS", "bots.main.admins"},
	} {
		l.places[s.key] = Place{Variable: s.variable} // so that a missing value names its variable
		if v := l.variables[s.variable]; v.isSet() {
			l.addEntry(parentOf(parentOf(s.key)), "main")
			l.override(s.key, v)
		}
	}
	if len(l.entries["bots"]) > 0 {
		l.addEntry("models", "main")
	}
}

// readAllowAllUsers opens the bot "main" to everyone if FEISHU_ALLOW_ALL_USERS says so. That variable
// defines no bot, and wins over FEISHU_ALLOWED_USERS but not over a GATEWAYD_* variable.
func (l *loader) readAllowAllUsers() {
	const key = "bots.main.allow_users"
	v := l.variables["FEISHU_ALLOW_ALL_USERS"]
	if !v.isSet() {
		return
	}
	all, ok := parseBool(trim(v.text))
	if !ok {
		l.report(v.at, key, notBool(quote(v.text)))
	}
	overridden := strings.HasPrefix(l.places[key].Variable, overridePrefix)
	if all && !overridden && slices.Contains(l.entries["bots"], "main") {
		l.override(key, &variable{text: "*", at: v.at})
	}
}

// isSet treats an empty variable as unset, since templates and Compose files pass on many such.
func (v *variable) isSet() bool { return v != nil && (trim(v.text) != "" || v.broken != nil) }

// override puts a variable in the top layer, at key. Every entry on the way to key must be in l.entries.
func (l *loader) override(key string, v *variable) {
	l.places[key] = v.at
	if v.broken != nil {
		l.refuse(key, *v.broken)
		return
	}
	l.layers.Set(key, &value{key: key, texts: []string{v.text}})
}

// readOverrides applies the GATEWAYD_* variables. One may add an entry to a map or a list.
func (l *loader) readOverrides() {
	for _, name := range slices.Sorted(maps.Keys(l.variables)) {
		if rest, ok := strings.CutPrefix(name, overridePrefix); ok && l.variables[name].isSet() {
			key, found := l.findKey(strings.ToLower(rest)+"_", l.root, "")
			if found {
				l.override(key, l.variables[name])
				l.variables[name].used = true
			}
		}
	}
}

// findKey returns the key under parent that words spell, and adds the entries that the key passes through.
// Words is the rest of a variable's name in lower case, with a _ after each word.
func (l *loader) findKey(words string, t reflect.Type, parent string) (string, bool) {
	switch shapeOf(t) {
	case leaf:
		return parent, words == ""
	case section:
		for _, f := range keyedFields(t) {
			if rest, ok := strings.CutPrefix(words, f.key()+"_"); ok {
				if key, ok := l.findKey(rest, f.Type, join(parent, f.key())); ok {
					return key, true
				}
			}
		}
	case namedEntries, numberedEntries:
		for _, name := range l.possibleNames(words, shapeOf(t), parent) {
			if key, ok := l.findKey(words[len(name)+1:], t.Elem(), join(parent, name)); ok {
				l.addEntry(parent, name)
				return key, true
			}
		}
	}
	return "", false
}

// possibleNames lists the entries that words may start with: those that exist, longest first,
// then new ones, shortest first.
func (l *loader) possibleNames(words string, s shape, parent string) []string {
	var names []string
	for _, name := range longestFirst(l.entries[parent]) {
		if strings.HasPrefix(words, strings.ReplaceAll(name, "-", "_")+"_") {
			names = append(names, name)
		}
	}
	isValid := isName
	if s == numberedEntries {
		isValid = isIndex
	}
	for i, r := range words {
		if r == '_' && isValid(words[:i]) {
			names = append(names, words[:i])
		}
	}
	return names
}

func isIndex(word string) bool {
	n, err := strconv.Atoi(word)
	return err == nil && n >= 0 && strconv.Itoa(n) == word
}

// reportUnknownVariables reports the unused GATEWAYD_* variables that seem to be misspelt settings.
// Scripts have others of their own, and Kubernetes makes some for a Service named gatewayd.
func (l *loader) reportUnknownVariables() {
	kubernetes := regexp.MustCompile(`_SERVICE_(HOST|PORT)|_PORT_\d`)
	var known []string // the variable of each setting, less its prefix
	for _, key := range l.knownKeys {
		known = append(known, strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key)))
	}
	for _, name := range slices.Sorted(maps.Keys(l.variables)) {
		v := l.variables[name]
		rest, ok := strings.CutPrefix(name, overridePrefix)
		if !ok || !v.isSet() || v.used || kubernetes.MatchString(name) || strings.HasPrefix(v.text, "tcp://") {
			continue
		}
		first, _, _ := strings.Cut(strings.ToLower(rest), "_")
		if near := nearest(rest, known); near != "" {
			l.report(v.at, "", faultText{"names no setting", "did you mean " + overridePrefix + near + "?"})
		} else if slices.Contains(keysOf(l.root), first) {
			l.report(v.at, "", faultText{"names no setting", "spell out the whole key, as GATEWAYD_HTTP_LISTEN does http.listen"})
		}
	}
}
