package turns

import (
	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// What the gateway can add to a model's final answer.
var (
	incompleteAnswer = i18n.Phrase{
		English: "(This answer is incomplete.)",
		Chinese: "（以上回答不完整。）",
	}
	requestSetAside = i18n.Phrase{
		English: "I have set it aside, so the conversation can go on without it.",
		Chinese: "我已把它搁置，对话可以照常继续。",
	}
	advisorUsage = i18n.Phrase{
		English: "- Advisor %s: %d tokens in, %d out",
		Chinese: "- 顾问模型 %s：输入 %d 个 token，输出 %d 个",
	}
	advisorFailed = i18n.Phrase{
		English: "- Advisor %s: no answer (%s)",
		Chinese: "- 顾问模型 %s：没有回答（%s）",
	}
)

var turnBudgetSpent = i18n.Phrase{
	English: "This request has used its budget of %d tokens. The next request starts with a new one.",
	Chinese: "这次请求已用完 %d 个 token 的预算。下一次请求会重新计算。",
}

// endPhrase explains why a turn ended without a complete answer.
func endPhrase(end transcript.End) i18n.Phrase {
	if end.Cause == causeDamaged {
		return turnDamaged
	}
	if end.Cause == causeNotDelegate {
		return notDelegate
	}
	switch end.Outcome {
	case transcript.OutOfSteps:
		return i18n.Phrase{
			English: "I stopped before finishing, having used all the steps allowed for one request. " +
				"Say “continue” and I will go on from here.",
			Chinese: "这次请求的步数已用完，任务还没完成。回复“继续”，我会接着做。",
		}
	case transcript.OutOfTime:
		return i18n.Phrase{
			English: "I stopped before finishing, having used all the time allowed for one request. " +
				"Say “continue” and I will go on from here.",
			Chinese: "这次请求的时间已用完，任务还没完成。回复“继续”，我会接着做。",
		}
	case transcript.Halted:
		return i18n.Phrase{
			English: "I stopped before finishing, because I was repeating myself without getting anywhere. " +
				"Tell me how you would like to go on.",
			Chinese: "我一直在重复同样的操作却没有进展，所以先停下了，任务还没完成。请告诉我接下来怎么做。",
		}
	case transcript.OutOfRoom:
		return i18n.Phrase{
			English: "I stopped, because this no longer fits in what the model can read and summarising does not help. " +
				"Please ask for a smaller piece, or start afresh with /new.",
			Chinese: "内容已超出模型能阅读的长度，压缩也无济于事，所以我停下了。请把任务拆小一些，或用 /new 重新开始。",
		}
	case transcript.Compressed:
		return compressionPhrase(end.Cause)
	case transcript.Crashed:
		return i18n.Phrase{
			English: "I was cut off three times while working on this, so I have set it aside. Please try asking in another way.",
			Chinese: "处理这条请求时我连续三次意外中断，因此先把它搁置了。请换一种方式再问一次。",
		}
	}
	return modelFailurePhrase(llm.ErrorKind(end.Cause))
}

// compressionPhrase is the reply to /compress.
func compressionPhrase(cause string) i18n.Phrase {
	switch cause {
	case agent.NothingToCompress:
		return i18n.Phrase{
			English: "There is too little here to compress.",
			Chinese: "内容太少，无需压缩。",
		}
	case agent.CompressionFailed:
		return i18n.Phrase{
			English: "I could not get a summary, so the history is as it was.",
			Chinese: "没能生成摘要，对话记录保持不变。",
		}
	}
	return i18n.Phrase{
		English: "Compressed: from here on I work from a summary of what came before.",
		Chinese: "已压缩：之后我会依据之前内容的摘要继续。",
	}
}

// remarkPhrase tells a person something that they should know about an answer.
func remarkPhrase(r agent.Remark) i18n.Phrase {
	switch r {
	case agent.ImagesUnseen:
		return i18n.Phrase{
			English: "(I could not look at the image: no model here can see it.)",
			Chinese: "（我没能查看图片：当前没有能识别它的模型。）",
		}
	case agent.NothingAdded:
		return i18n.Phrase{
			English: "(The model had nothing more to say. If something is missing, please ask again.)",
			Chinese: "（模型没有更多回复。如果还缺少什么，请再问一次。）",
		}
	case agent.HistoryShortened:
		return i18n.Phrase{
			English: "(This conversation is too long and could not be summarised just now, so I answered without its oldest part. " +
				"Nothing is lost.)",
			Chinese: "（对话太长，暂时又无法生成摘要，所以这次回答没有参考最早的部分。记录没有丢失。）",
		}
	}
	return i18n.Phrase{
		English: "(The model service refused an earlier part of this conversation, so I have set that part aside.)",
		Chinese: "（模型服务拒绝了这段对话中较早的一部分，我已把那部分搁置。）",
	}
}

// modelFailurePhrase says what a kind of failure means for the person, and what to do.
func modelFailurePhrase(kind llm.ErrorKind) i18n.Phrase {
	switch kind {
	case llm.Auth:
		return i18n.Phrase{
			English: "I could not answer: the model service refused this bot's API key. Please tell the operator.",
			Chinese: "无法回答：模型服务拒绝了这个机器人的 API 密钥。请联系管理员。",
		}
	case llm.NoUsableKey:
		return i18n.Phrase{
			English: "I could not answer: all of this bot's API keys are resting after errors. Please try again in a minute, " +
				"and tell the operator if it lasts.",
			Chinese: "无法回答：所有 API 密钥都因出错而暂时停用。请一分钟后再试；如果一直如此，请联系管理员。",
		}
	case llm.Quota:
		return i18n.Phrase{
			English: "I could not answer: the model account has run out of credit or quota. Please tell the operator.",
			Chinese: "无法回答：模型账户的余额或额度已用完。请联系管理员。",
		}
	case llm.RateLimit:
		return i18n.Phrase{
			English: "I could not answer: the model service is limiting how often it may be asked. Please try again in a minute.",
			Chinese: "无法回答：模型服务正在限流。请一分钟后再试。",
		}
	case llm.Overloaded:
		return i18n.Phrase{
			English: "I could not answer: the model service is overloaded or failing. Please try again in a few minutes.",
			Chinese: "无法回答：模型服务繁忙或出现故障。请过几分钟再试。",
		}
	case llm.Overflow:
		return i18n.Phrase{
			English: "I could not answer: this conversation is longer than the model can read. Try /compress or /new.",
			Chinese: "无法回答：这段对话超出了模型能阅读的长度。可以试试 /compress 或 /new。",
		}
	case llm.OutputCap:
		return i18n.Phrase{
			English: "I could not answer: the model reached its limit on output. Please ask for a smaller piece.",
			Chinese: "无法回答：模型的输出达到了上限。请把问题拆小一些。",
		}
	case llm.Runaway:
		return i18n.Phrase{
			English: "I could not finish: the model kept repeating itself, so I stopped it. Please put the request another way.",
			Chinese: "无法完成回答：模型一直在重复同样的内容，已将其停止。请换一种说法再试。",
		}
	case llm.Moderation:
		return i18n.Phrase{
			English: "I could not answer: the model service's content rules refused this request. Please put it another way.",
			Chinese: "无法回答：这条请求被模型服务的内容审核拒绝了。请换一种说法。",
		}
	case llm.BadRequest:
		return i18n.Phrase{
			English: "I could not answer: the model service refused the request. Please put it another way, " +
				"and tell the operator if it lasts.",
			Chinese: "无法回答：模型服务拒绝了这条请求。请换一种说法；如果一直如此，请联系管理员。",
		}
	case llm.ModelMissing:
		return i18n.Phrase{
			English: "I could not answer: the model service does not know the model that this bot is set to use. Please tell the operator.",
			Chinese: "无法回答：模型服务找不到这个机器人配置的模型。请联系管理员。",
		}
	case llm.Timeout:
		return i18n.Phrase{
			English: "I could not answer: the model took too long. Please try again.",
			Chinese: "无法回答：模型响应超时。请再试一次。",
		}
	case llm.NoResponse:
		return i18n.Phrase{
			English: "I could not answer: the model could not be reached, or sent nothing back. Please try again.",
			Chinese: "无法回答：连不上模型，或模型没有返回内容。请再试一次。",
		}
	}
	return i18n.Phrase{
		English: "I could not answer: the request to the model was cut off. Please try again.",
		Chinese: "无法回答：发给模型的请求被中断了。请再试一次。",
	}
}
