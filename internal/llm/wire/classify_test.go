package wire

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/llm"
)

func body(code, message string) []byte {
	return fmt.Appendf(nil, `{"error":{"code":%q,"message":%q}}`, code, message)
}

func TestKinds(t *testing.T) {
	const spent = "You exceeded your current quota, please check your plan and billing details."
	gemini := func(quota string) []byte {
		return fmt.Appendf(nil, `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":%q,"details":[{"violations":[{"quotaId":%q}]}]}}]`, spent, quota)
	}
	type refusal struct {
		from   string
		status int
		body   []byte
	}
	for want, refusals := range map[llm.ErrorKind][]refusal{
		llm.Overflow: {
			{"OpenAI", 400, body("context_length_exceeded", "")},
			{"OpenAI", 400, body("", "Your input exceeds the context window of this model")},
			{"OpenRouter", 400, []byte(`{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"maximum context length is 8192\"}"}}}`)},
			{"Anthropic", 400, body("", "prompt is too long: 204291 tokens > 200000 maximum")},
			{"Anthropic", 400, body("", "input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000")},
			{"Gemini", 400, body("400", "The input token count (1196265) exceeds the maximum number of tokens allowed")},
			{"Kimi", 400, body("", "Your request exceeded model token limit: 262144")},
			{"Bedrock", 400, []byte(`{"message":"Input is too long for requested model."}`)},
			{"DashScope", 400, []byte(`{"code":"InvalidParameter","message":"Range of input length should be [1, 30720]"}`)},
			{"GLM", 400, body("1261", "Prompt 超长")},
			{"GLM", 400, body("1210", "Tokens in request more than max tokens allowed")},
			{"MiniMax", 400, body("2013", "invalid params, context window exceeds limit")},
			{"vLLM", 400, []byte(`{"object":"error","message":"The prompt is longer than the maximum model length of 4096","code":400}`)},
			{"llama.cpp", 400, []byte(`{"error":{"code":400,"type":"exceed_context_size_error","n_ctx":2048}}`)},
			{"llama.cpp", 500, body("500", "Context size has been exceeded.")},
			{"Ollama", 500, []byte(`{"error":"no user query found in messages"}`)},
			{"Ark", 400, body("InvalidParameter", "Total tokens of image and text exceed max message tokens. Request id: 0217")},
			{"Ark", 400, body("OutofContextError", "")},
			{"xAI", 400, []byte(`{"error":"This model's maximum prompt length is 131072 but the request contains 537812 tokens."}`)},
			{"LM Studio", 400, []byte(`{"error":"The number of tokens to keep from the initial prompt is greater than the context length."}`)},
			{"LM Studio", 400, []byte(`{"error":"Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens"}`)},
			{"Groq", 400, body("", "Please reduce the length of the messages or completion.")},
			{"Vertex", 400, body("400", "Unable to submit request because the input token count is 106244 but model only supports up to 65536.")},
			{"GLM", 400, body("", "Prompt exceeds max length")},
			{"Together", 403, body("", "Input token count + max_tokens exceeds the model's context length")},
		},
		llm.OutputCap: {
			{"OpenAI", 400, body("", "max_tokens is too large: 99999. This model supports at most 16384 completion tokens")},
			{"Anthropic", 400, body("", "max_tokens: 99999 > 64000, which is the maximum allowed number of output tokens")},
			{"DashScope", 400, body("InvalidParameter", "Range of max_tokens should be [1, 8192]")},
			{"vLLM", 400, body("", "'max_tokens' is too large: 32000. This model's maximum context length is 32768 tokens")},
		},
		llm.Quota: {
			{"Ark", 403, body("AccountOverdueError", "The request failed because your account has an overdue balance.")},
			{"Ark", 403, body("OperationDenied.ServiceOverdue", "")},
			{"Ark", 429, body("SetLimitExceeded", "")},
			{"Ark", 429, body("QuotaExceeded", "Your account [1] has exhausted its free trial quota for the [m] model.")},
			{"Ark", 429, body("QuotaExceeded", "You have exceeded the weekly usage quota.")},
			{"Ark", 400, body("InvalidSubscription", "")},
			{"OpenAI", 429, body("insufficient_quota", spent)},
			{"OpenAI", 429, body("credit_balance_exhausted", "")},
			{"OpenAI", 429, body("project_spend_limit_exceeded", "")},
			{"Anthropic", 402, body("billing_error", "")},
			{"Anthropic", 400, body("", "Your credit balance is too low")},
			{"Anthropic", 400, body("", "You have reached your specified API usage limits.")},
			{"Anthropic", 429, []byte(`{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`)},
			{"DeepSeek", 402, nil},
			{"Kimi", 429, body("exceeded_current_quota_error", "")},
			{"Kimi", 403, body("", "You've reached your usage limit for this billing cycle")},
			{"DashScope", 400, body("Arrearage", "Access denied")},
			{"GLM", 429, body("1113", "")},
			{"GLM", 429, body("1304", "")},
			{"GLM", 429, body("1308", "")},
			{"GLM", 429, body("1309", "")},
			{"GLM", 429, body("1310", "")},
			{"GLM", 429, body("1316", "已达到 5 小时使用上限")},
			{"MiniMax", 500, body("", "insufficient balance (1008)")},
			{"MiniMax", 200, []byte(`{"base_resp":{"status_code":2056}}`)},
			{"Gemini", 429, gemini("GenerateRequestsPerDayPerProjectPerModel")},
			{"Gemini", 429, body("429", "Your project has exceeded its monthly spending cap")},
		},
		llm.RateLimit: {
			{"Ark", 429, body("QuotaExceeded", "The request has exceeded the quota.")},
			{"Ark", 429, body("RateLimitExceeded.EndpointTPMExceeded", "")},
			{"any", 429, nil},
			{"Anthropic", 200, []byte(`{"type":"error","error":{"type":"rate_limit_error"}}`)},
			{"Bedrock", 400, []byte(`{"message":"Too many tokens, please wait before trying again."}`)},
			{"DashScope", 429, body("insufficient_quota", spent+" See error-code#token-limit")},
			{"GLM", 429, body("1302", "")},
			{"MiniMax", 200, []byte(`{"base_resp":{"status_code":1002,"status_msg":"rate limit exceeded"}}`)},
			{"Gemini", 429, gemini("GenerateRequestsPerMinutePerProjectPerModel")},
		},
		llm.Overloaded: {
			{"Ark", 429, body("ServerOverloaded", "")},
			{"Ark", 400, body("InvalidEndpoint.ClosedEndpoint", "")},
			{"Ark", 400, body("ContentSecurityDetectionError", "")},
			{"Anthropic", 529, body("overloaded_error", "")},
			{"Kimi", 429, body("engine_overloaded_error", "")},
			{"GLM", 429, body("1312", "")},
			{"a proxy", 502, []byte("<html>Bad Gateway</html>")},
			{"digits are not statuses", 500, body("", "request 401 failed after 429 ms")},
		},
		llm.Auth: {
			{"any", 401, nil},
			{"OpenAI", 403, body("unsupported_country_region_territory", "")},
			{"GLM", 400, body("1002", "")},
			{"Gemini", 400, body("400", "API key not valid. Please pass a valid API key.")},
		},
		llm.Moderation: {
			{"Ark", 400, body("InputTextSensitiveContentDetected", "")},
			{"Ark", 400, body("InputImageSensitiveContentDetected.PrivacyInformation", "The input image may contain real person.")},
			{"Ark", 200, body("OutputTextRiskDetection", "")},
			{"DashScope", 400, body("DataInspectionFailed", "")},
			{"DashScope", 400, body("data_inspection_failed", "")},
			{"DeepSeek", 400, body("", "Content Exists Risk")},
			{"GLM", 400, body("1301", "")},
		},
		llm.ModelMissing: {
			{"Ark", 403, body("OperationDenied.ServiceNotOpen", "")},
			{"Ark", 404, body("ModelNotOpen", "")},
			{"DeepSeek", 400, body("invalid_request_error", "The supported API model names are deepseek-flash or deepseek-v4-pro, but you passed deepseek-chat.")},
			{"Groq", 400, body("model_decommissioned", "")},
			{"any", 404, []byte("404 page not found")},
			{"DeepSeek", 400, body("", "Model Not Exist")},
		},
		llm.BadRequest: {
			{"DeepSeek", 422, nil},
			{"MiniMax", 200, []byte(`{"base_resp":{"status_code":2013,"status_msg":"tool result's tool id not found"}}`)},
			{"vLLM", 400, body("", `"auto" tool choice requires --enable-auto-tool-choice`)},
			{"digits are not codes", 400, body("", "invalid 'messages[1261]'")},
			{"echoed input decides nothing", 422, []byte(`{"detail":[{"msg":"bad","input":{"message":"prompt is too long"}}]}`)},
		},
	} {
		for _, r := range refusals {
			if got := Classify(r.status, nil, r.body); got.Kind != want {
				t.Errorf("%s: %s: got %v, want %s", r.from, r.body, got, want)
			}
		}
	}
}

func TestObjections(t *testing.T) {
	for _, tt := range []struct {
		status int
		body   []byte
		want   llm.Objection
	}{
		{413, nil, llm.ToSize},
		{400, nil, llm.Unexplained},
		{400, body("1210", "API 调用参数有误"), llm.ToImages},
		{400, body("", "unknown variant `image_url`, expected `text`"), llm.ToImages},
		{500, body("", "image input is not supported - hint: provide the mmproj"), llm.ToImages},
		{404, body("404", "No endpoints found that support image input"), llm.ToImages},
		{400, body("", "Could not process image"), llm.ToOneImage},
		{400, body("", "tools.function.parameters is not a valid moonshot flavored json schema"), llm.ToSchemas},
		{500, body("", "Conversation roles must alternate user/assistant"), llm.ToRoleOrder},
		{400, body("", "system.0.cache_control: Extra inputs are not permitted"), llm.ToCacheMarks},
		{400, body("", "The `reasoning_content` in the thinking mode must be passed back to the API."), llm.ToMissingReasoning},
		{400, body("", "thinking is enabled but reasoning_content is missing in assistant tool call message"), llm.ToMissingReasoning},
		{422, []byte(`{"detail":[{"type":"extra_forbidden","loc":["body","messages",2,"reasoning_content"]}]}`), llm.ToReasoning},
		{400, body("", "property 'reasoning_content' is unsupported"), llm.ToReasoning},
		{400, body("", "`thinking` blocks in the latest assistant message cannot be modified"), llm.ToSignature},
		{400, body("", "Invalid `signature` in `thinking` block"), llm.ToSignature},
		{400, body("", "The block is bound to a different conversation"), llm.ToSignature},
		{400, body("", "Function call is missing a thought_signature in functionCall parts"), llm.ToMissingSignature},
		{400, body("unsupported_parameter", "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
			llm.ToMaxTokensName},
		{400, body("", "invalid temperature: only 1 is allowed for this model"), llm.ToTemperature},
		{400, body("", "Unrecognized request argument supplied: stream_options"), llm.ToStreamOptions},
		{400, body("", "Function tools with reasoning_effort are not supported in /v1/chat/completions"), llm.ToEffortWithTools},
		{400, body("", "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9."), llm.ToCallIDs},
		{400, body("invalid_request_error", "something else"), ""},
	} {
		if got := Classify(tt.status, nil, tt.body); got.Kind != llm.BadRequest || got.Objection != tt.want {
			t.Errorf("%s: got %s, objecting to %q; want %q", tt.body, got.Kind, got.Objection, tt.want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for headers, want := range map[string]time.Duration{
			"Retry-After=2":                    2 * time.Second,
			"Retry-After=0.5":                  500 * time.Millisecond,
			"Retry-After=2;Retry-After-Ms=300": 300 * time.Millisecond,
			"Retry-After=" + time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
			"Retry-After=-1": 0, "Retry-After=soon": 0, "Retry-After=NaN": 0,
		} {
			header := http.Header{}
			for pair := range strings.SplitSeq(headers, ";") {
				name, value, _ := strings.Cut(pair, "=")
				header.Set(name, value)
			}
			if got := Classify(429, header, nil).RetryAfter; got != want {
				t.Errorf("%s: got %v, want %v", headers, got, want)
			}
		}
	})
	if got := Classify(429, nil, []byte(`{"error":{"details":[{"retryDelay":"37s"}]}}`)).RetryAfter; got != 37*time.Second {
		t.Errorf("Gemini's retryDelay: got %v", got)
	}
}

func TestResetTimeInAMessageIsBeijingTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts at 2000-01-01 00:00 UTC
		for message, want := range map[string]time.Duration{
			"Usage limit reached for 5 hour. Your limit will reset at 2000-01-01 10:00:30": 2*time.Hour + 30*time.Second,
			"已达到 5 小时的使用上限。您的限额将在 2000-01-01 11:00:00 重置。":                                 3 * time.Hour,
			"Your limit will reset at 2000-01-01 07:00:00":                                 0,
			"Your plan began at 2000-01-01 11:00:00":                                       0,
		} {
			if got := Classify(429, nil, body("1308", message)).RetryAfter; got != want {
				t.Errorf("%s: got %v, want %v", message, got, want)
			}
		}
	})
}

func TestShouldRetry(t *testing.T) {
	for _, tt := range []struct {
		advice string
		status int
		body   []byte
		kind   llm.ErrorKind
		final  bool
	}{
		{"false", 500, nil, llm.Overloaded, true},
		{"", 500, nil, llm.Overloaded, false},
		{"true", 400, body("", "try again"), llm.Overloaded, false},
		{"true", 429, nil, llm.RateLimit, false},
		{"true", 400, body("", "prompt is too long"), llm.Overflow, false},
	} {
		if got := Classify(tt.status, http.Header{"X-Should-Retry": {tt.advice}}, tt.body); got.Kind != tt.kind || got.Final != tt.final {
			t.Errorf("%+v: got %+v", tt, *got)
		}
	}
}
