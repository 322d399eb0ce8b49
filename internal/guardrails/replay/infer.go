package replay

import (
	"encoding/json"
	"regexp"
	"strings"

	"gatewayd/internal/guardrails"
)

// errorPrefixBytes is how many bytes of a result are searched for an error. An error further on is taken as part of the content.
const errorPrefixBytes = 300

var (
	announcesError = regexp.MustCompile(`(?i)^(?:<tool_use_error>|\[error\]|(?:tool |mcp )?error(?:[:：]| executing| calling| -?\d)|failed(?::| to )|(?:错误|出错|\p{Han}{0,4}失败)[:：，])`)
	rateLimit      = regexp.MustCompile(`(?i)rate[-_ ]?limit(?:ed|[-_ ]?(?:exceeded|reached|error|hit))|too many requests|(?:http|status|error|code)\W{0,3}429\b|throttled|限流|频率(?:超限|限制|过高)|(?:过于|太)频繁`)
)

// infer reads from a result's text what a live tool would have declared.
func infer(arguments, result string) guardrails.Result {
	trimmed := strings.TrimSpace(result)
	start := trimmed[:min(len(trimmed), errorPrefixBytes)]
	failed := announcesError.MatchString(start) || isErrorObject(trimmed)
	// An error in answer to a script or a patch may well be that program's output, and not a failure of the tool.
	carriesProgram := strings.Contains(arguments, `\n`)
	return guardrails.Result{
		Text:      result,
		Failed:    failed && !carriesProgram,
		Throttled: (failed || len(trimmed) <= errorPrefixBytes) && rateLimit.MatchString(start),
	}
}

// isErrorObject recognises JSON that reports an error, other than a command's exit.
func isErrorObject(result string) bool {
	var object struct {
		Error      json.RawMessage `json:"error"`
		IsError    bool            `json:"isError"`
		Success    *bool           `json:"success"`
		OK         *bool           `json:"ok"`
		ExitCode   *int            `json:"exit_code"`
		ReturnCode *int            `json:"returncode"`
	}
	if !strings.HasPrefix(result, "{") || json.Unmarshal([]byte(result), &object) != nil {
		return false
	}
	if object.ExitCode != nil || object.ReturnCode != nil {
		return false
	}
	switch string(object.Error) {
	case "", "null", "false", "0", `""`, "{}", "[]":
		return object.IsError || (object.Success != nil && !*object.Success) || (object.OK != nil && !*object.OK)
	}
	return true
}
