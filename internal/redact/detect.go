package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Patterns for names, which are first rewritten in lower case with "_" between their words.
var (
	wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|[^A-Za-z0-9]+`)
	secretName   = regexp.MustCompile(`(token|secret|password|passwd|passphrase|credential|authorization|cookie|` +
		`(api|app|access|secret|private|master|license)key|` +
		`(^|_)(key|pass|passcode|pwd|pw|pat|sk|auth|cred|jwt|bearer|sig|signature|salt))s?\d*(_|$)`)
	// settingName matches names that mention a secret but hold a setting, such as TOKEN_FILE and SORT_KEY.
	settingName = regexp.MustCompile(`_(file|path|dir|url|uri|host|endpoint|domain|region|type|mode|method|provider|scopes?|` +
		`name|user|username|email|prefix|enabled)$|(^|_)(sort|partition|primary|project|space|cache|routing)_key$`)
)

// Patterns for secrets inside a value.
var (
	// userPassword matches the password in scheme://user:password@host and in user:password@tcp(host).
	userPassword = regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@|^[^\s:/@]+:(\S+)@(?:tcp|unix)\(`)
	// assignment matches a name and its value in a query, a connection string, a flag or JSON.
	assignment = regexp.MustCompile(`([\w.-]+)(?:=|"\s*:\s*)(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s&;"'{\[]+))`)
)

// Patterns for the shape of a value.
var (
	word       = regexp.MustCompile(`[\w+-]+`)
	base64Text = regexp.MustCompile(`^[A-Za-z0-9+/]+=*$`)
	filePath   = regexp.MustCompile(`^(/|~/|\.\.?/|[A-Za-z]:\\).*\.[a-z0-9]{2,6}$`)
	// knownToken matches the prefixes that vendors give their tokens, a UUID, and a long hexadecimal number.
	knownToken = regexp.MustCompile(`^(sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|AKIA|AIza)[\w-]{12,}|` +
		`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{16}`)
	longAlphanumeric = regexp.MustCompile(`[A-Za-z0-9]{24,}`)
)

// IsSecretName reports whether the name of a variable, header or parameter says that it holds a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(wordBoundary.ReplaceAllString(name, "${1}_${2}"))
	return secretName.MatchString(name) && !settingName.MatchString(name)
}

// SecretsIn returns the secrets in the value of an environment variable or header, longest first.
// Under a secret's name that is the whole value. Under any name it is a private key, a password in
// a URL or connection string, and whatever looks like a token. Ordinary words, paths and hosts are
// left out, since masking them would damage people's questions and the model's answers.
func SecretsIn(name, value string) []string {
	secrets := usable(findSecrets(name, strings.TrimSpace(value)))
	slices.Sort(secrets)
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(secrets)
}

func findSecrets(name, value string) []string {
	var secrets []string
	namedSecret := IsSecretName(name) && !filePath.MatchString(value)
	if namedSecret || strings.Contains(value, "PRIVATE KEY-----") {
		// A key of many lines is logged line by line.
		secrets = strings.Split(value, "\n")
	}
	if scheme, token, found := strings.Cut(value, " "); found {
		isAuthorization := namedSecret && strings.Contains(strings.ToLower(name), "auth")
		if isAuthorization || strings.EqualFold(scheme, "bearer") {
			secrets = append(secrets, token)
		}
	}
	for _, match := range userPassword.FindAllStringSubmatch(value, -1) {
		secrets = append(secrets, match[1]+match[2])
	}
	for _, match := range assignment.FindAllStringSubmatch(value, -1) {
		secrets = append(secrets, findSecrets(match[1], match[2]+match[3]+match[4])...)
	}
	for _, secret := range secrets {
		if decoded, err := url.PathUnescape(secret); err == nil {
			secrets = append(secrets, decoded)
		}
	}
	if base64Text.MatchString(value) && looksRandom(value) {
		return append(secrets, value)
	}
	for _, candidate := range word.FindAllString(value, -1) {
		if looksLikeToken(candidate) {
			secrets = append(secrets, candidate)
		}
	}
	return secrets
}

func looksLikeToken(text string) bool {
	if knownToken.MatchString(text) || looksRandom(text) {
		return true
	}
	// Words that are run together may end in a number, but seldom have one in the middle.
	unbroken := longAlphanumeric.FindString(text)
	return strings.ContainsAny(strings.TrimRight(unbroken, "0123456789"), "0123456789")
}

// looksRandom reports whether text is long and changes often between digits and letters, or from
// lower case to upper. Generated text does so at nearly every second character, and names rarely.
func looksRandom(text string) bool {
	changes := 0
	previous := ' '
	for _, r := range text {
		switch {
		case unicode.IsDigit(previous) && unicode.IsLetter(r),
			unicode.IsLetter(previous) && unicode.IsDigit(r),
			unicode.IsLower(previous) && unicode.IsUpper(r):
			changes++
		}
		previous = r
	}
	// A longer text is less likely to be a name, so fewer changes are asked of it.
	if len(text) >= 32 {
		return changes >= len(text)/6
	}
	return len(text) >= 16 && changes >= len(text)/4
}
