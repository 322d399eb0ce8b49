package turns

import (
	"slices"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/transcript"
)

var untranscribedPhrases = map[transcript.Untranscribed]i18n.Phrase{
	transcript.NoTranscriber: {
		English: "(I cannot listen to voice notes: no model here transcribes them. Please type your message.)",
		Chinese: "（我无法收听语音：当前没有配置语音转文字的模型。请改用文字发送。）",
	},
	transcript.TranscriptionFailed: {
		English: "(I could not transcribe the voice note just now. Please send it again, or type your message.)",
		Chinese: "（这条语音暂时没能转成文字。请重发一次，或改用文字发送。）",
	},
	transcript.VoiceTooLong: {
		English: "(The voice note is over 25 MB, which is too long to transcribe. Please send it in shorter parts.)",
		Chinese: "（这条语音超过 25 MB，无法转成文字。请分段发送。）",
	},
	transcript.NoSpeech: {
		English: "(I heard no words in the voice note.)",
		Chinese: "（这条语音里没有听到说话内容。）",
	},
}

// voiceNotice tells the person of the turn's voice notes that were not transcribed, with each reason once.
func (t *turn) voiceNotice() string {
	var lines []string
	for _, request := range transcript.OpenTurn(t.entries).Requests() {
		for _, file := range request.Attachments {
			phrase, found := untranscribedPhrases[file.Untranscribed]
			if line := phrase.In(t.Language()); found && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return i18n.Paragraphs(lines...)
}
