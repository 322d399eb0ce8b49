package config

import (
	"cmp"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/redact"
)

const mask = "********"

// MarshalJSON gives the effective settings under the keys of the file, with secrets masked.
func (c *Config) MarshalJSON() ([]byte, error) {
	return json.Marshal(effective(reflect.ValueOf(c).Elem(), field{}))
}

// effective returns v, the value of the field f, in the form that MarshalJSON encodes.
func effective(v reflect.Value, f field) any {
	switch v.Kind() {
	case reflect.Struct:
		out := map[string]any{}
		inList := f.Type != nil && shapeOf(f.Type) == numberedEntries
		addSettings(out, v, inList)
		return out
	case reflect.Map:
		out := map[string]any{}
		for name, entry := range v.Seq2() {
			out[name.String()] = effective(entry, f)
		}
		return out
	case reflect.Slice:
		out := []any{}
		for _, entry := range v.Seq2() {
			out = append(out, effective(entry, f))
		}
		return out
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return effective(v.Elem(), f)
	case reflect.String:
		return masked(v.String(), f)
	default:
		if d, ok := reflect.TypeAssert[time.Duration](v); ok {
			return d.String()
		}
		return v.Interface()
	}
}

// addSettings adds to out the settings that apply in the struct v, with those of its inline structs.
// An entry of a list, such as a chat, inherits what it leaves out, so there an unset list is not shown as [].
func addSettings(out map[string]any, v reflect.Value, omitUnset bool) {
	for _, f := range fields(v.Type()) {
		setting := v.FieldByIndex(f.Index)
		unset := (setting.Kind() == reflect.Slice || setting.Kind() == reflect.Pointer) && setting.IsNil()
		switch {
		case !f.appliesIn(v), unset && omitUnset:
		case f.isInline():
			addSettings(out, setting, omitUnset)
		default:
			out[f.key()] = effective(setting, f)
		}
	}
}

// masked hides a secret setting, and the password in any URL.
func masked(text string, f field) string {
	if f.is("secret") && text != "" {
		return mask
	}
	if u, err := url.Parse(text); err == nil && u.User != nil {
		return u.Redacted()
	}
	return text
}

// secretsOf lists what must be redacted of a value: all of a secret one, and also the parts that
// may turn up alone, which are a URL's password and the token in "Authorization: Bearer ${TOKEN}".
func secretsOf(f field, text string, inserted []insertion) []string {
	if separator := f.Tag.Get("pairs"); separator != "" {
		name, value, _ := strings.Cut(text, separator)
		return secretsOfPair(name, value, inserted)
	}
	var secrets []string
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		secrets = append(secrets, password, u.Query().Get("password"))
		inserted = nil // what was inserted into a URL may be only its host
	}
	if !f.is("secret") {
		return secrets
	}
	for _, in := range inserted {
		if part := trim(in.text); len(part) >= redact.MinLength && strings.Contains(text, part) {
			secrets = append(secrets, part)
		}
	}
	return append(secrets, text)
}

// secretsOfPair lists the secrets in an environment variable or header, most of which hold none.
// Text that came from a file, or from a variable with a secret's name, is a secret whatever it looks like.
func secretsOfPair(name, value string, inserted []insertion) []string {
	secrets := redact.SecretsIn(name, value)
	for _, in := range inserted {
		part := trim(in.text)
		source, _, _ := strings.Cut(in.reference, ":")
		isSecret := source == "file" || redact.IsSecretName(source) || redact.IsSecretName(name)
		if isSecret && len(part) >= redact.MinLength && strings.Contains(value, part) {
			secrets = append(secrets, strings.Split(part, "\n")...)
		}
	}
	return secrets
}

// longestFirst returns the distinct texts that are not empty, in order of falling length.
func longestFirst(texts []string) []string {
	sorted := slices.SortedFunc(slices.Values(texts), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	return slices.DeleteFunc(slices.Compact(sorted), func(text string) bool { return text == "" })
}
