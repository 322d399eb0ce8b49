package inbox

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// senderLanguage returns the language that the message shows its sender to speak. If it shows none,
// that is the language which they last wrote in, in any chat, or "".
func (a *arrival) senderLanguage(tx *store.Tx) (chat.Language, error) {
	if chosen := a.message.Language; chosen != "" {
		return chosen, nil
	}
	language := i18n.Detect(a.message.Text)
	if language == chat.English && a.isEnglishForEveryone() {
		language = ""
	}
	if language != "" || a.isPrompt {
		return language, nil
	}
	return tx.LanguageOf(a.bot.Name, a.message.Sender.ID)
}

// isEnglishForEveryone reports whether the message is one that speakers of any
// language write in English: a command, a word such as "ok" or "stop", or an operator's prompt.
func (a *arrival) isEnglishForEveryone() bool {
	text := a.message.Text
	isCommand := a.command != nil || a.suggestion != "" || commands.ParseStopWord(text) != nil
	return isCommand || a.isPrompt || approvals.IsPlainAnswer(text)
}
