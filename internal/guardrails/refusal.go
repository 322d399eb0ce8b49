package guardrails

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// longestRefusal is in bytes. A longer result is content, whatever it opens with.
	longestRefusal = 600
	// refusalOpening is how many bytes of a result are searched for the words of a refusal.
	refusalOpening = 150
	// errorTail is how many bytes at the end of a program's output are searched for its error.
	errorTail = 2048
)

// A reply is what kind of answer a result is. Many tools report "not found" as a success, so the text decides too.
type reply int

const (
	content reply = iota
	absence       // what was asked for is not there
	refusal       // the call was turned down
)

var (
	emptyList = regexp.MustCompile(`^\W*(?:\w+\()?\[\s*\](?:, \w+=\w+)?\W*$|` +
		`(?i:"(?:results?|items|data|hits|matches|records|rows|list)": ?\[\s*\])`)
	// emptyValue is an absence only from a read-only tool. Others acknowledge a change with it.
	emptyValue  = regexp.MustCompile(`^(?:\{\s*\}|null|None|)$`)
	errorObject = regexp.MustCompile(`"error": ?(?:"[^"]|\{\s*")|"(?:ok|success)": ?false`)

	saysAbsent = regexp.MustCompile(`(?i)\bnot (?:be )?found|n(?:o|')t (?:find|exist)|\bno such\b|\bno (?:\w+ ){0,3}(?:found|results?|match\w*)\b|` +
		`\b(?:0|zero) (?:results|matches)|\bnothing (?:found|match)|` +
		`(?:未|没有?|沒有?|未能|无法|無法)(?:找|查|查询|搜索|搜|检索|匹配)到|[找查搜]不到|不存在|查无|暂无|(?:无|無|没有|沒有)\p{Han}{0,4}(?:结果|結果|记录|記錄|数据|匹配)`)
	saysRefused = regexp.MustCompile(`(?i)\bnot (?:a )?(?:valid|available|allowed|provided|supported|permitted|defined|recogni[sz]ed)|` +
		`(?:error|exception) ?:|\b(?:invalid|unknown|missing|denied|forbidden|unauthorized|unavailable|unsupported|` +
		`cannot|can't|could not|couldn't|unable to|failed|already exists|omitted)\b|` +
		`错误|錯誤|出错|失败|失敗|无效|無效|无法|無法|未知|缺少|拒绝|拒絕|不支持|不允许|不合法|已存在|无权|(?:没有|无)权限|权限不足`)
	saysFine = regexp.MustCompile(`(?i)\b(?:success|succeeded|passed)|\b(?:no|0) (?:error|issue|problem|fail|missing|invalid)|(?:^|[^不未])成功|(?:没有|未发现|无)错误`)

	codeBlock = regexp.MustCompile("(?s)```.*?(?:```|$)")
	errorLine = regexp.MustCompile(`(?m)^[ \t]*(?:[\w.]*(?:Error|Exception)|ERROR|error|fatal|panic|错误)[:：].*`)
)

// withoutCode removes the code that a result quotes, unless it holds nothing else.
func withoutCode(text string) string {
	if !strings.Contains(head(text, longestRefusal), "```") {
		return strings.TrimSpace(text)
	}
	if rest := strings.TrimSpace(codeBlock.ReplaceAllString(text, "")); rest != "" {
		return rest
	}
	return text
}

// replyOf classifies a result. Text is the result without quoted code.
func replyOf(call Call, failed bool, text string) reply {
	opening := head(text, refusalOpening)
	says := func(pattern *regexp.Regexp) bool {
		found := pattern.FindString(opening)
		return found != "" && !strings.Contains(call.Arguments, found) // a ticket may be titled "Cannot log in"
	}
	isJSON := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[{") || strings.HasPrefix(text, `["`)
	failed = failed || (isJSON && errorObject.MatchString(opening))
	switch {
	case failed && says(saysAbsent):
		return absence
	case failed:
		return refusal
	case len(text) > longestRefusal:
		return content
	case len(text) <= refusalOpening && emptyList.MatchString(text), call.Traits.ReadOnly && emptyValue.MatchString(text):
		return absence
	case isJSON, says(saysFine):
		return content
	case says(saysAbsent):
		return absence
	case says(saysRefused):
		return refusal
	}
	return content
}

// lastError returns the last line of a program's output that reports an error, or "".
func lastError(output string) string {
	lines := errorLine.FindAllString(output[max(0, len(output)-errorTail):], -1)
	if len(lines) == 0 {
		return ""
	}
	return lines[len(lines)-1]
}

// wording returns the words of an error, without what it quotes from the call.
// "No page /a" and "No page /b" have one wording.
func wording(text, call string) string {
	text = head(text, errorTail)
	quoted := slices.Collect(words(call))
	for _, word := range quoted {
		if startsWithHan(word) {
			text = strings.ReplaceAll(text, word, "")
		}
	}
	var kept []string
	for word := range words(text) {
		if !slices.Contains(quoted, word) {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ")
}
