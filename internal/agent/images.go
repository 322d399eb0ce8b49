package agent

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const captionPrompt = "Describe this image for someone who cannot see it and must answer questions about it. " +
	"Copy all text in it exactly, in its own language, and give the numbers in any chart or table."

func (r *run) sight() llm.Sight { return r.model.Sight(r.config.VisionModel != "") }

// captionImages has the vision model describe the open turn's images, each once.
// These calls give way to an interrupt like any other.
func (r *run) captionImages(ctx context.Context) error {
	if r.sight() != llm.DescribeImages {
		return nil
	}
	for _, image := range imagesOf(r.open()) {
		if _, done := captionsOf(r.Entries())[image.Path]; done {
			continue
		}
		began := time.Now()
		answer, err := llm.Ask(ctx, r.models(r.config.VisionModel), llm.Request{
			Messages: []transcript.Message{{Role: transcript.RoleUser, Text: captionPrompt, Images: []transcript.Image{image}}},
			Files:    workspaceFiles{r.Scope}, Account: r.Account,
		})
		if err != nil && (ctx.Err() != nil || llm.KindOf(err) == "") {
			return err
		} else if err != nil {
			r.Log.Warn("the vision model failed", zap.Error(err))
		}
		caption := transcript.Entry{Caption: &transcript.Caption{Path: image.Path, Text: answer.Text}, Took: time.Since(began)}
		if err := r.Append(ctx, caption); err != nil {
			return err
		}
	}
	return nil
}

// withImages puts words in the place of images, for a model that is not to be shown them.
func (r *run) withImages(messages []transcript.Message) []transcript.Message {
	if r.sight() == llm.SendImages {
		return messages
	}
	captions := captionsOf(r.Entries())
	for i := range messages {
		m := &messages[i]
		for _, image := range m.Images {
			if caption := captions[image.Path]; caption != "" {
				m.Text += fmt.Sprintf("\n\n[The image %s, as another model describes it]\n%s", image.Path, transcript.Disarm(caption))
			} else {
				m.Text += fmt.Sprintf("\n\n[The image %s is here, but you cannot see it. Do not guess what it shows.]", image.Path)
			}
		}
		m.Images = nil
	}
	return messages
}

// noteUnseenImages comes after a model call, which may have shown the model to be blind.
func (r *run) noteUnseenImages() {
	if r.sight() == llm.SendImages {
		return
	}
	captions := captionsOf(r.Entries())
	if slices.ContainsFunc(imagesOf(r.open()), func(image transcript.Image) bool { return captions[image.Path] == "" }) {
		r.remark(ImagesUnseen)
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

func captionsOf(entries []transcript.Entry) map[string]string {
	captions := map[string]string{}
	for _, e := range entries {
		if e.Caption != nil {
			captions[e.Caption.Path] = e.Caption.Text
		}
	}
	return captions
}

// workspaceFiles is the regular files of a workspace, which is opened only when one is asked for.
type workspaceFiles struct{ scope tools.Scope }

func (w workspaceFiles) Open(name string) (fs.File, error) {
	dir, err := workspace.Open(w.scope.Workspace)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, _, err := dir.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}
