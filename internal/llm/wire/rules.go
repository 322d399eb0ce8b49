package wire

import "gatewayd/internal/llm"

// kindRules is in order of precedence. Four-digit codes are GLM's and MiniMax's.
var kindRules = []rule[llm.ErrorKind]{
	// Gemini and DashScope describe a rate limit and an exhausted quota in nearly the same words.
	{result: llm.Quota, phrases: []string{"perday", "free allocated quota"}},
	{result: llm.RateLimit, phrases: []string{"perminute", "#token-limit", "allocated quota exceeded"}},
	{
		result: llm.Quota,
		codes: []string{
			"insufficient_quota", "credit_balance_exhausted", "billing_error", "exceeded_current_quota_error",
			"arrearage", "1113", "1304", "1308", "1309", "1310", "1008", "2056",
			"accountoverdueerror", "operationdenied.serviceoverdue", "setlimitexceeded", "invalidsubscription",
		},
		phrases: []string{
			"spend_limit_exceeded", "spend_limit_reached", "spending cap", "credit balance is too low",
			"usage limit", "insufficient balance", "insufficient credits", "余额不足", "使用上限",
			"overdue balance", "exhausted its free trial quota", "exceeded…usage quota",
		},
	},
	{
		result: llm.Overloaded,
		codes: []string{
			"overloaded_error", "engine_overloaded_error", "1312",
			"serveroverloaded", "invalidendpoint.closedendpoint", "contentsecuritydetectionerror",
		},
		phrases: []string{"is overloaded", "currently overloaded"},
	},
	// Throttling and output caps speak of tokens too, so they come before overflow.
	{
		result:  llm.RateLimit,
		codes:   []string{"rate_limit_error", "rate_limit_exceeded", "throttlingexception", "1302", "1303", "1305"},
		phrases: []string{"too many tokens, please wait", "rate limit"}, // code 1002 is a rate limit at MiniMax, but a bad key at GLM
	},
	{
		result: llm.OutputCap,
		phrases: []string{
			"max_tokens…is too large", "max_completion_tokens…is too large", "range of max_tokens",
			"max_tokens…less than or equal", "max_tokens…maximum allowed number of output", "max_tokens…exceeds…maximum output",
			"max_tokens…expected a value <=", "max_output_tokens…expected a value <=", "max_output_tokens…is too large",
		},
	},
	{
		result: llm.Overflow,
		codes:  []string{"context_length_exceeded", "exceed_context_size_error", "outofcontexterror", "1261"},
		phrases: []string{
			"maximum context length", "maximum model length", "exceeds the context window", "prompt is too long",
			"exceed context limit", "input token count…exceeds the maximum", "exceeded model token limit",
			"input is too long", "range of input length", "more than max tokens allowed", "context window exceeds limit",
			"context size has been exceeded", "exceeds the available context size", "exceeds…context length",
			"longer than…context length", "no user query found", "超长",
			"exceed max message tokens", "maximum prompt length", "greater than the context length", "context length of only",
			"reduce the length of the messages", "input token count…only supports up to", "prompt exceeds max length",
			"exceeds…maximum allowed input length", "input length…exceeds the maximum length", "prompt too long",
			"increase the physical batch size",
		},
	},
	{
		result: llm.Moderation,
		codes: []string{
			"datainspectionfailed", "data_inspection_failed", "content_filter", "content_policy_violation",
			"image_content_policy_violation", "bio_policy", "1301", "1026", "1027",
		},
		phrases: []string{
			"content exists risk", "considered high risk", "input was flagged", "prompt was flagged",
			"sensitivecontentdetected", "riskdetection", "may contain sensitive information", // Ark has a family of such codes
		},
	},
	{
		result:  llm.Auth,
		codes:   []string{"authentication_error", "invalid_api_key", "api_key_invalid", "1000", "1001", "1002", "1003", "1004"},
		phrases: []string{"api key not valid", "pass a valid api key"},
	},
	// These come with statuses other than 400.
	{
		result: llm.BadRequest,
		codes: []string{
			"2013", "request_too_large", "invalid_prompt", "invalid_image", "invalid_image_format", "invalid_base64_image",
			"image_too_large", "image_too_small", "image_parse_error",
		},
		phrases: []string{
			"image input is not supported", "support image input", "required for image input", "roles must alternate",
			"json schema conversion failed", "failed to parse grammar",
		},
	},
	{
		result:  llm.ModelMissing,
		codes:   []string{"model_not_found", "not_found_error", "model_decommissioned", "operationdenied.servicenotopen", "1211"},
		phrases: []string{"model not exist", "is not a valid model id", "supported api model names"},
	},
}

// objectionRules find the part of a bad request that the server refused, in order of precedence.
var objectionRules = []rule[llm.Objection]{
	{result: llm.ToSize, codes: []string{"request_too_large"}},
	// An error about a schema quotes its properties, whose names could match any later rule.
	{result: llm.ToSchemas, phrases: []string{
		"json schema", "invalid schema", "input_schema", "inputschema", "function.parameters", "tools[…].parameters", "$ref",
		"function_declarations", "functiondeclaration", "invalid_function_parameters", "failed to parse grammar",
	}},
	{result: llm.ToMissingSignature, phrases: []string{"missing…thought_signature", "missing…thought signature"}},
	{result: llm.ToSignature, phrases: []string{
		"cannot be modified", "invalid…signature", "signature…not valid",
		"corrupted thought signature", "bound to a different conversation", "invalid_encrypted_content",
	}},
	{result: llm.ToEncryptedReasoning, phrases: []string{"encrypted content is not supported", "reasoning.encrypted_content"}},
	{result: llm.ToMissingReasoning, phrases: []string{"must be passed back", "reasoning_content is missing", "missing…reasoning_content"}},
	{result: llm.ToEffortWithTools, phrases: []string{"tools with reasoning"}},
	{result: llm.ToReasoning, phrases: []string{"reasoning_content", "reasoning_details", "extra_content"}},
	{result: llm.ToMaxTokensName, phrases: []string{"max_completion_tokens"}},
	{result: llm.ToTemperature, phrases: []string{"temperature"}},
	{result: llm.ToStreamOptions, phrases: []string{"stream_options"}},
	{result: llm.ToCallIDs, phrases: []string{"tool call id…length of 9"}},
	{result: llm.ToRoleOrder, phrases: []string{"roles must alternate", "successive user", "unexpected role…after role"}},
	{result: llm.ToCacheMarks, phrases: []string{"cache_control"}},
	{result: llm.ToOneImage, phrases: []string{
		"invalid image", "invalid base64 image", "could not process image", "unsupported image", "image…exceed",
		"image…too large", "image…too small", "too many images", "image length and width",
	}},
	{
		result:  llm.ToImages,
		codes:   []string{"1210"}, // GLM never mentions the image
		phrases: []string{"image", "multimodal", "multi-modal", " vision", "content must be a string"},
	},
}
