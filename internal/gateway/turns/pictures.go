package turns

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/documents"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// maxAnswerPictures is how many pictures the Markdown images of one reply can send.
const maxAnswerPictures = 10

var picturesNotSent = i18n.Phrase{
	English: "(Not every picture could be sent. Those that were not are shown by name.)",
	Chinese: "（部分图片没能发送，只显示了文件名。）",
}

// stagePictures copies into the store the workspace's pictures that text shows as Markdown images, and returns them
// with the text that remains. It leaves out those that the turn has already sent, and all of them if files need approval.
func (t *turn) stagePictures(text string) (string, []chat.Upload, error) {
	if approval := t.agent.Config().Approval["send_file"]; approval != "" && approval != "never" {
		return text, nil, nil
	}
	s := pictureStager{turn: t, sent: sentFiles(transcript.OpenTurn(t.entries))}
	text = markdown.TakeImages(text, s.take)
	if strings.TrimSpace(text) == "" {
		text = ""
	}
	if s.missed {
		text = i18n.Paragraphs(markdown.CloseFence(text), picturesNotSent.In(t.Language()))
	}
	return text, s.pictures, s.err
}

// A pictureStager stages the pictures of one text.
type pictureStager struct {
	turn     *turn
	sent     []string // the names of the files that need no sending
	pictures []chat.Upload
	missed   bool  // an image names no picture that can be sent
	err      error // the store's
}

// take reports whether the chat will get the picture that an image's target names.
func (s *pictureStager) take(target string) bool {
	name, found := s.turn.findPicture(target)
	if found && slices.Contains(s.sent, name) {
		return true
	}
	if !found || len(s.pictures) == maxAnswerPictures || s.err != nil {
		s.missed = true
		return false
	}
	blob, err := s.turn.stageUpload(s.turn.runner.commits, name)
	if _, notSent := errors.AsType[notSentError](err); notSent {
		s.missed = true
		return false
	}
	s.err = err
	s.sent = append(s.sent, name)
	s.pictures = append(s.pictures, chat.Upload{Name: path.Base(name), Blob: blob})
	return true
}

// findPicture returns the name of the workspace's picture that an image's target stands for.
// Models write a target either as a path or as a URL.
func (t *turn) findPicture(target string) (name string, found bool) {
	dir, err := t.scope().OpenWorkspace(t.runner.commits)
	if err != nil {
		return "", false
	}
	defer dir.Close()
	paths := []string{target}
	if address, err := url.Parse(target); err == nil && address.Host == "" {
		paths = append(paths, address.Path)
	}
	for _, written := range paths {
		name, err := dir.LocalName(written)
		if err == nil && isPicture(dir, name) {
			return name, true
		}
	}
	return "", false
}

func isPicture(dir workspace.Dir, name string) bool {
	file, _, err := dir.OpenRegular(name)
	if err != nil {
		return false
	}
	defer file.Close()
	format, _ := documents.PictureFormat(file) // a chat may show a format that a model cannot be shown
	return format != ""
}

func sentFiles(turn transcript.Turn) (names []string) {
	for _, e := range turn {
		if e.Result != nil {
			names = append(names, e.Result.Sent...)
		}
	}
	return names
}
