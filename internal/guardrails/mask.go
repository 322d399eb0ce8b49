package guardrails

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	number    = `\d+(?:\.\d+)?`
	clock     = `\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?`
	curlTime  = `(?:\d+:\d\d:\d\d|--:--:--)`
	unit      = `(?:[nuµμm]?s|(?:milli|micro|nano)?sec(?:ond)?s?|min(?:ute)?s?|h|hours?)\b`
	separator = `["']?(?: set to| is|为|是)?\s*[:=：]?\s*["']?`

	// maxVolatileBytes bounds a volatile part, in bytes. It keeps masking linear in the size of a result.
	maxVolatileBytes = 128
	blank            = "#"
)

// Each pattern is tried only at the start of a word.
var (
	// measures start with a digit: times, durations, rates and memory addresses.
	measures = anchored(
		`\d{4}[-/]\d\d?[-/]\d\d?[T _]\d\d?[-:]\d\d(?:[-:]\d\d)?(?:[.,]\d+)?`,
		`\d{8}[T_-]\d{6}\b`,
		`\d{4}年\d\d?月\d\d?日 ?(?:`+clock+`)`,
		`\d\d?[时点]\d\d?分(?:\d\d?秒)?`,
		clock+`(?:Z|\b)`,
		`1[5-9]\d{8}(?:\d{3}|\.\d+)?\b`, // Unix time
		number+` ?(?:[A-Za-z]{1,8}/s(?:ec)?|s/it|[KMG]bps)\b`,
		number+` ?(?:[A-Za-z]{1,3}|\p{Han}{1,2})/秒`,
		`(?:\d+[hm] ?){0,2}`+number+` ?`+unit,
		`(?:\d+(?:小时|分钟?)){0,2}`+number+` ?(?:[毫微纳]?秒|分钟|小时)`,
		`0x[0-9a-fA-F]{6,16}\b`,
	)
	// labelled values are volatile by their name, whatever they look like.
	labelled = anchored(
		`(?i:(?:request|req|trace|span|correlation|log)[-_ ]?id|(?:请求|追踪|跟踪|日志) ?(?:id|编号|号))`+separator+`[\w-]*\d[\w-]*`,
		`req_[A-Za-z]*\d[A-Za-z0-9]{6,}`,
		`(?i:(?:elapsed|duration|took|latency)(?:_?(?:ms|s|seconds|time))?|timestamp|耗时|用时|时间戳)["']?\s*[:=：]\s*`+number+`(?:[,}\n]|$)`,
		`(?i:seed|pid|种子|进程号)`+separator+`\d+`,
		`(?i:cut|truncated|omitted)[,:]? \d+ (?:chars|characters|bytes)`,
	)
	// names are hashes, UUIDs, network addresses and temporary files.
	names = anchored(
		`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b`,
		`[0-9a-f]{12,}\b`,
		`\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b`,
		`tmp[a-z0-9_]{8}\b`,
		`tmp\.[A-Za-z0-9]{10}\b`,
	)
	// curlProgress is curl's table of speeds and times, which has as many rows as the transfer was slow.
	curlProgress = regexp.MustCompile(`(?:[\r\n]+[ \d.kMG]+(?: +` + curlTime + `){3} +[\d.kMG]+)+`)
)

func anchored(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)`)
}

// masked is a result without the parts that differ each time. Other numbers stay: they are progress.
type masked struct {
	// content keeps names. It compares the results of different calls, where a new id is a new thing.
	content string
	// withoutNames drops names too, unless they are most of the result. It compares the results of one call.
	withoutNames string
}

func mask(text string) masked {
	if strings.Contains(text, "--:--:--") {
		text = curlProgress.ReplaceAllString(text, blank)
	}
	content := blankOut(text, volatileAt)
	withoutNames := blankOut(content, nameAt)
	if 2*len(withoutNames) < len(content) {
		withoutNames = content
	}
	return masked{content: content, withoutNames: withoutNames}
}

// blankOut replaces what match finds at the start of a word. Chinese has no spaces, so each
// character is a word. Match is given the byte before the word, and returns a length or 0.
func blankOut(text string, match func(before byte, rest string) int) string {
	var out strings.Builder
	out.Grow(len(text))
	before := byte(' ')
	for text != "" {
		n := match(before, text[:min(len(text), maxVolatileBytes)])
		if n > 0 {
			out.WriteString(blank)
		} else {
			n = wordLength(text)
			out.WriteString(text[:n])
		}
		before, text = text[n-1], text[n:]
	}
	return out.String()
}

func volatileAt(before byte, rest string) int {
	if !isDigit(rest[0]) {
		if !mayBeLabel(rest) {
			return 0
		}
		return len(labelled.FindString(rest))
	}
	found := measures.FindString(rest)
	if before == ':' && strings.Count(found, ":") == 1 {
		return 0 // main.go:12:34 is a source position, not a time
	}
	return len(found)
}

// mayBeLabel spares most words the cost of the labelled pattern.
func mayBeLabel(rest string) bool {
	if len(rest) < 3 {
		return false
	}
	start := rest[:3]
	if start[0] < utf8.RuneSelf {
		start = string([]byte{start[0] | 0x20, start[1] | 0x20, start[2] | 0x20}) // lower case
	}
	switch start {
	case "req", "tra", "spa", "cor", "log", "ela", "dur", "too", "lat", "tim", "see", "pid", "cut", "tru", "omi",
		"请", "追", "跟", "日", "耗", "用", "时", "种", "进":
		return true
	}
	return false
}

func nameAt(before byte, rest string) int {
	if before == '.' || (!isDigit(rest[0]) && wordLength(rest) < 8 && !strings.HasPrefix(rest, "tmp")) {
		return 0
	}
	found := names.FindString(rest)
	if strings.Trim(found, "0123456789") == "" {
		return 0 // a long decimal number is not a hash
	}
	return len(found)
}

// wordLength measures a run of ASCII letters and digits, or else one character.
func wordLength(text string) int {
	n := 0
	for n < len(text) && (isDigit(text[n]) || ('a' <= text[n]|0x20 && text[n]|0x20 <= 'z')) {
		n++
	}
	if n == 0 {
		_, n = utf8.DecodeRuneInString(text)
	}
	return n
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
