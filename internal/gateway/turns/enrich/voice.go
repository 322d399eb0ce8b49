package enrich

import (
	"context"
	"io"
	"slices"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// addVoiceNotes transcribes the voice notes among the request's attachments. The words of those that came with m itself become
// the request's text. Any other, such as a quoted one, is given as context. A note that is not transcribed records why.
func (b *requestBuilder) addVoiceNotes(ctx context.Context, m chat.Message) {
	if m.Transcribed {
		b.addParagraph("[The message below is a voice note, transcribed by machine. Words may be misheard]")
	}
	var spoken []string
	for i := range b.request.Attachments {
		file := &b.request.Attachments[i]
		if !file.Voice {
			continue
		}
		var words string
		words, file.Untranscribed = b.transcribe(ctx, file.Path)
		own := slices.ContainsFunc(m.Attachments, func(a chat.Attachment) bool { return a.Key == file.Key })
		switch {
		case file.Untranscribed != "":
			b.addParagraph("[The voice note %s was not transcribed, so you do not know what it says. "+
				"The person is told so below your answer]", file.Path)
		case own:
			b.addParagraph("[The voice note %s was transcribed by machine into the message below. Words may be misheard]", file.Path)
			spoken = append(spoken, words)
		default:
			b.provenance.AddQuoted(file.Sender)
			b.addParagraph("[The voice note %s, transcribed by machine]\n> %s", file.Path, strings.ReplaceAll(words, "\n", "\n> "))
		}
	}
	b.request.Text = i18n.Paragraphs(append([]string{b.request.Text}, spoken...)...)
}

// transcribe returns the words of a voice note in the workspace, or why it has none.
func (e Enricher) transcribe(ctx context.Context, name string) (string, transcript.Untranscribed) {
	transcriber := e.Bot.Agent(e.Conversation.Key.Chat).Transcriber()
	if transcriber == nil {
		return "", transcript.NoTranscriber
	}
	failed := func(err error) (string, transcript.Untranscribed) {
		e.Log.Warn("cannot transcribe a voice note", zap.Error(err))
		return "", transcript.TranscriptionFailed
	}
	dir, err := workspace.OpenExisting(e.Bot.Workspace(e.Conversation.Key))
	if err != nil {
		return failed(err)
	}
	defer dir.Close()
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return failed(err)
	}
	defer file.Close()
	if info.Size() > llm.MaxAudioBytes {
		return "", transcript.VoiceTooLong
	}
	words, err := transcriber.Transcribe(ctx, io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return failed(err)
	}
	if words == "" {
		return "", transcript.NoSpeech
	}
	return words, ""
}
