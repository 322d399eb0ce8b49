package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

const captionPrompt = "Describe this image for someone who cannot see it and must answer questions about it. " +
	"Copy all text in it exactly, in its own language, and give the numbers in any chart or table."

func (l *turnLoop) imageMode() llm.ImageMode { return l.model.ImageMode(l.config.VisionModel != "") }

// captionImages has the vision model describe each of the open turn's images once.
// A new message interrupts these calls like any other model call. If the vision model is
// down, nothing is recorded, so that a turn that waits out the outage still has its images described.
func (l *turnLoop) captionImages(ctx context.Context) error {
	if l.imageMode() != llm.DescribeImages || l.visionDown {
		return nil
	}
	captions := captionsOf(l.Entries())
	for _, image := range imagesOf(l.openTurn()) {
		if _, done := captions[image.Path]; done {
			continue
		}
		began := time.Now()
		answer, err := llm.Ask(ctx, l.models(l.config.VisionModel), llm.Request{
			Messages:  []transcript.Message{{Role: transcript.RoleUser, Text: captionPrompt, Images: []transcript.Image{image}}},
			Workspace: l.Scope.Workspace, Account: l.Account, CanWait: l.WaitsForModel,
		})
		if err != nil && (ctx.Err() != nil || llm.KindOf(err) == "") {
			return err
		}
		if err != nil {
			l.Log.Warn("the vision model failed", zap.Error(err))
		}
		if llm.OutageOf(err) != nil {
			l.visionDown = true
			return nil
		}
		captions[image.Path] = answer.Text
		caption := transcript.Entry{Caption: &transcript.Caption{Path: image.Path, Text: answer.Text, Usage: answer.Usage}, Took: time.Since(began)}
		if err := l.Append(ctx, caption); err != nil {
			return err
		}
	}
	return nil
}

// adaptImages replaces images with their captions, or with a placeholder, if the model cannot be sent images.
func (l *turnLoop) adaptImages(messages []transcript.Message) []transcript.Message {
	if l.imageMode() == llm.SendImages {
		return messages
	}
	captions := captionsOf(l.Entries())
	for i := range messages {
		m := &messages[i]
		for _, image := range m.Images {
			if caption := captions[image.Path]; caption != "" {
				m.Text += fmt.Sprintf("\n\n[The image %s, as another model describes it]\n%s", image.Path, transcript.EscapeSteer(caption))
			} else {
				m.Text += fmt.Sprintf("\n\n[The image %s is here, but you cannot see it. Do not guess what it shows.]", image.Path)
			}
		}
		m.Images = nil
	}
	return messages
}

// noteUnseenImages adds a remark if no model has seen one of the open turn's images. Call it
// after a model call, since that call may have revealed that the model does not take images.
func (l *turnLoop) noteUnseenImages() {
	if l.imageMode() == llm.SendImages {
		return
	}
	captions := captionsOf(l.Entries())
	if slices.ContainsFunc(imagesOf(l.openTurn()), func(image transcript.Image) bool { return captions[image.Path] == "" }) {
		l.addRemark(ImagesUnseen)
	}
}

func imagesOf(turn transcript.Turn) (images []transcript.Image) {
	for _, e := range turn {
		if e.User != nil {
			images = append(images, e.User.Images...)
		} else if e.Result != nil {
			images = append(images, e.Result.Images...)
		}
	}
	return images
}

// captionsOf returns the stored captions by image path. A tool's result that shows an image
// again voids its earlier caption, because the file may have changed.
func captionsOf(entries []transcript.Entry) map[string]string {
	captions := map[string]string{}
	for _, e := range entries {
		if e.Result != nil {
			for _, image := range e.Result.Images {
				delete(captions, image.Path)
			}
		}
		if e.Caption != nil {
			captions[e.Caption.Path] = e.Caption.Text
		}
	}
	return captions
}
