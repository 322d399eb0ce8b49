package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// encodedForms returns a secret as it is, and in the encodings in which it may leak. No form is shorter than
// the secret.
func encodedForms(value string) []string {
	query := url.QueryEscape(value)
	plainJSON := inJSON(value, false)
	all := []string{
		value,
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), url.User(value).String(),
		plainJSON, strings.ReplaceAll(plainJSON, "/", `\/`), inJSON(value, true),
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		all = append(all, whole, strings.TrimRight(whole, "="))
		for offset := range 3 {
			all = append(all, inBase64(encoding, value, offset))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func inJSON(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}

// inBase64 returns the characters that depend only on value when it is encoded at offset bytes into a longer
// text, as the password of a Basic header is.
func inBase64(encoding *base64.Encoding, value string, offset int) string {
	encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
	return encoded[(offset*8+5)/6 : (offset+len(value))*8/6]
}
