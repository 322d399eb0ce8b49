package llm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/documents"
	"gatewayd/internal/llm/picture"
	"gatewayd/internal/transcript"
)

// ImageMode says what to do with the images of a conversation.
type ImageMode int

// The ways to handle images.
const (
	// SendImages leaves the images in the request.
	SendImages ImageMode = iota
	// DescribeImages has the vision model describe them first.
	DescribeImages
	// OmitImages tells the person that the model cannot see. Complete puts a note in place of each image.
	OmitImages
)

const (
	// refusesImagesFor is how long a refusal of images is remembered. It expires because a server may be given
	// another model.
	refusesImagesFor = time.Hour
	// A request shows the newest images, within these limits.
	maxPictures     = 20
	maxPictureBytes = 12 << 20
)

// visionModelName matches the names of models that accept images.
// "vl" and "vision" count only as words: "vllm" is a server.
var visionModelName = regexp.MustCompile(
	`claude-|gemini-|gpt-(4o|4\.1|[5-9])|grok-[4-9]|llava|pixtral|glm-[\d.]+v|kimi-k(2\.[5-9]|[3-9])|deepseek-flash|` +
		`doubao-seed-\d|vl([^a-z]|$)|(^|[^a-z])vision`)

// ImageMode decides what to do with images for this model. The result changes after the model has refused images
// and then answered without them.
func (c *Client) ImageMode(hasVisionModel bool) ImageMode {
	switch {
	case c.knownToAcceptImages():
		return SendImages
	case hasVisionModel:
		return DescribeImages
	case c.knownToRefuseImages():
		return OmitImages
	}
	return SendImages
}

func (c *Client) knownToAcceptImages() bool {
	if c.config.Vision == "true" {
		return true
	}
	return !c.knownToRefuseImages() && c.hasVisionName()
}

func (c *Client) knownToRefuseImages() bool {
	if c.config.Vision == "true" || c.config.Vision == "false" {
		return c.config.Vision == "false"
	}
	return c.refusesImages.isSet() || c.config.nameContains(
		"deepseek-chat", "deepseek-reasoner", "deepseek-r1", "deepseek-v3", "deepseek-v4-pro",
		"gpt-3.5", "gpt-oss", "o3-mini", "minimax-m2")
}

// imageScope says which images of a conversation a request shows.
type imageScope int

const (
	allImages imageScope = iota
	newImages            // those since the assistant's last final answer
	noImages
)

// messageImages holds the images of one message, ready to be sent.
type messageImages struct {
	shown []picture.Picture
	notes string // a sentence for each image that is sliced or not shown
}

// A pictureLoader returns the picture for an image's path, or the slices of a long one.
type pictureLoader func(path string) ([]picture.Picture, error)

// newPictureLoader returns the loader of one call to Complete. It loads each image once, however often the prompt is rebuilt.
func (c *Client) newPictureLoader(ctx context.Context, workspace string) pictureLoader {
	loads := map[string]func() ([]picture.Picture, error){}
	return func(path string) ([]picture.Picture, error) {
		if loads[path] == nil {
			loads[path] = sync.OnceValues(func() ([]picture.Picture, error) { return c.loadPicture(ctx, workspace, path) })
		}
		return loads[path]()
	}
}

// loadPicture logs the failures that the operator can mend. The model is told of every failure.
func (c *Client) loadPicture(ctx context.Context, workspace, path string) ([]picture.Picture, error) {
	pictures, err := picture.Load(ctx, c.decoders, workspace, path)
	fileAtFault := errors.Is(err, picture.ErrMissing) || errors.Is(err, documents.ErrDamaged) ||
		errors.Is(err, documents.ErrPictureTooLarge) || errors.Is(err, documents.ErrPictureFormat)
	if err != nil && !fileAtFault && ctx.Err() == nil {
		c.log.Warn("a picture is not shown to the model", zap.Error(err))
	}
	return pictures, err
}

// loadImages reads the images in scope, newest first, and returns the result for each message.
func loadImages(load pictureLoader, messages []transcript.Message, scope imageScope) []messageImages {
	out := make([]messageImages, len(messages))
	count, size := 0, 0
	var unshown error // once set, why this image and all older ones are left out
	if scope == noImages {
		unshown = errors.New("the model does not accept it")
	}
	for i, m := range slices.Backward(messages) {
		if scope == newImages && m.Role == transcript.RoleAssistant && len(m.Calls) == 0 {
			unshown = errors.New("it is no longer in view")
		}
		for _, image := range slices.Backward(m.Images) {
			var pictures []picture.Picture
			err := unshown
			if err == nil {
				pictures, err = load(image.Path)
			}
			for _, p := range pictures {
				count++
				size += int(p.Size)
			}
			if err == nil && (count > maxPictures || size > maxPictureBytes) {
				unshown = errors.New("too many newer images follow it")
				err = unshown
			}
			out[i].prepend(image, pictures, err)
		}
	}
	return out
}

// prepend adds an image ahead of the message's others: its pictures, or else err as the reason why it is not shown.
func (m *messageImages) prepend(image transcript.Image, pictures []picture.Picture, err error) {
	if err != nil {
		m.notes = joinText(fmt.Sprintf("[The image %q is not shown: %v.]", image.Path, err), m.notes)
		return
	}
	m.shown = slices.Concat(pictures, m.shown)
	if len(pictures) > 1 {
		const note = "[The image %q is long, so it is shown as %d slices, from top to bottom, that overlap a little.]"
		m.notes = joinText(fmt.Sprintf(note, image.Path, len(pictures)), m.notes)
	}
}
