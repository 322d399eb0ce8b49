package turns

import (
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/llm"
	"gatewayd/internal/markdown"
	"gatewayd/internal/transcript"
)

// endPhraseForReader is [endPhrase], except that it does not ask an operator to tell the operator.
func (t *turn) endPhraseForReader(end transcript.End) i18n.Phrase {
	if phrase, ok := operatorFailurePhrase(llm.ErrorKind(end.Cause)); ok && t.bot.OperatorOwned {
		return phrase
	}
	return endPhrase(end)
}

// providerError shows an operator the error with which the model failed. It is "" in other people's chats.
func (t *turn) providerError(end transcript.End) string {
	if end.Error == "" || !t.bot.OperatorOwned {
		return ""
	}
	return markdown.CodeBlock("error", end.Error)
}

// operatorFailurePhrase says what to do about a kind of failure that only an operator can mend.
func operatorFailurePhrase(kind llm.ErrorKind) (phrase i18n.Phrase, ok bool) {
	switch kind {
	case llm.Auth:
		return i18n.Phrase{
			English: "I could not answer: the model service refused the API key. Check the model's key in the configuration.",
			Chinese: "无法回答：模型服务拒绝了 API 密钥。请检查配置中该模型的密钥。",
		}, true
	case llm.NoUsableKey:
		return i18n.Phrase{
			English: "I could not answer: all of the model's API keys are resting after errors. Try again in a minute, " +
				"and check the keys if it lasts.",
			Chinese: "无法回答：该模型的所有 API 密钥都因出错而暂时停用。请一分钟后再试；如果一直如此，请检查密钥。",
		}, true
	case llm.Quota:
		return i18n.Phrase{
			English: "I could not answer: the model account has run out of credit or quota. Check the account with its provider.",
			Chinese: "无法回答：模型账户的余额或额度已用完。请到模型服务商处查看账户。",
		}, true
	case llm.BadRequest:
		return i18n.Phrase{
			English: "I could not answer: the model service refused the request. Put it another way, " +
				"and run `gatewayd doctor` if it lasts.",
			Chinese: "无法回答：模型服务拒绝了这条请求。请换一种说法；如果一直如此，请运行 `gatewayd doctor`。",
		}, true
	case llm.ModelMissing:
		return i18n.Phrase{
			English: "I could not answer: the model service does not know this model. Check its name and address in the configuration.",
			Chinese: "无法回答：模型服务找不到这个模型。请检查配置中的模型名称和地址。",
		}, true
	}
	return i18n.Phrase{}, false
}
