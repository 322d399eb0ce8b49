package agent_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/compressor"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// A journal holds one open turn in memory.
type journal struct {
	entries   []transcript.Entry
	waiting   []transcript.Entry
	interrupt context.CancelFunc
}

func (j *journal) Entries() []transcript.Entry { return j.entries }
func (j *journal) SetText(string)              {}
func (j *journal) SetTool(string)              {}

func (j *journal) WholeText(_ context.Context, _ transcript.ID, result *transcript.Result) string {
	return result.Text
}

func (j *journal) KeepShownText(context.Context, transcript.Cut) error { return nil }

func (j *journal) Append(_ context.Context, entries ...transcript.Entry) error {
	for _, e := range entries {
		e.ID, e.Turn = transcript.ID(len(j.entries)+1), 1
		j.entries = append(j.entries, e)
	}
	return nil
}

func (j *journal) Collect(ctx context.Context) (context.Context, error) {
	waiting := j.waiting
	j.waiting = nil
	var interrupt context.Context
	interrupt, j.interrupt = context.WithCancel(context.Background())
	return interrupt, j.Append(ctx, waiting...)
}

func photoTurn() *journal {
	request := &transcript.User{Text: "What is this?", Images: []transcript.Image{{Path: "cat.png"}}}
	return &journal{entries: []transcript.Entry{{ID: 1, Turn: 1, User: request}}}
}

// A model says "a tabby", unless fault fails the call.
type model struct {
	sight llm.ImageMode
	fault func(context.Context) error
	shown [][]transcript.Message
}

func (m *model) Name() string                 { return "model" }
func (m *model) ContextWindow() int           { return 100_000 }
func (m *model) ImageMode(bool) llm.ImageMode { return m.sight }

func (m *model) Complete(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
	m.shown = append(m.shown, req.Messages)
	if m.fault != nil {
		if err := m.fault(ctx); err != nil {
			return transcript.Assistant{}, err
		}
	}
	return transcript.Assistant{Text: "a tabby"}, nil
}

// runTurn runs the turn, which must end in an answer, and reports whether the person is told of an unseen image.
func runTurn(t *testing.T, j *journal, main, vision *model) (unseen bool) {
	t.Helper()
	ending, err := agent.New(agent.Options{
		Config: agent.Config{
			Model: "main", VisionModel: "vision", MaxIterations: 5, TurnTimeout: time.Minute,
			Compression: compressor.Config{Threshold: 0.75},
		},
		Models: func(name string) agent.Model { return map[string]*model{"main": main, "vision": vision}[name] },
		Tools:  tools.NewToolbox(tools.ToolboxOptions{}), Metrics: agent.NewMetrics(prometheus.NewRegistry()),
	}).Run(t.Context(), agent.Turn{Journal: j, Progress: j, Log: zap.NewNop()})
	if err != nil || ending.End.Outcome != transcript.Answered {
		t.Fatalf("the turn ended with %+v, %v", ending.End, err)
	}
	return slices.Contains(ending.Remarks, agent.ImagesUnseen)
}

func TestWhatAModelIsShownOfAnImage(t *testing.T) {
	overloaded := func(context.Context) error { return &llm.Error{Kind: llm.Overloaded} }
	for name, c := range map[string]struct {
		sight            llm.ImageMode
		vision           model
		words            string
		images, captions int
		unseen           bool
	}{
		"sent":          {sight: llm.SendImages, images: 1},
		"described":     {sight: llm.DescribeImages, words: "a tabby", captions: 1},
		"not described": {sight: llm.DescribeImages, vision: model{fault: overloaded}, words: "cannot see it", captions: 1, unseen: true},
		"omitted":       {sight: llm.OmitImages, words: "cannot see it", unseen: true},
	} {
		t.Run(name, func(t *testing.T) {
			j, main := photoTurn(), &model{sight: c.sight}
			for run := range 2 { // the second run resumes the same turn, as after a crash
				unseen := runTurn(t, j, main, &c.vision)
				if m := main.shown[run][0]; len(m.Images) != c.images || !strings.Contains(m.Text, c.words) {
					t.Errorf("the model was shown %+v", m)
				}
				if unseen != c.unseen || len(c.vision.shown) != c.captions {
					t.Errorf("told of an unseen image: %v, after %d calls for a description", unseen, len(c.vision.shown))
				}
			}
		})
	}
}

func TestImageIsDescribedAfterAnOutage(t *testing.T) {
	j, main := photoTurn(), &model{sight: llm.DescribeImages}
	down := &model{fault: func(context.Context) error { return &llm.Error{Kind: llm.Overloaded, Outage: &llm.Outage{}} }}
	if !runTurn(t, j, main, down) {
		t.Error("the person was not told of the unseen image")
	}
	if unseen := runTurn(t, j, main, &model{}); unseen || !strings.Contains(main.shown[1][0].Text, "a tabby") {
		t.Errorf("the resumed turn showed the model %+v", main.shown[1][0])
	}
}

func TestPersonIsToldWhenAModelTurnsOutNotToTakeImages(t *testing.T) {
	main := &model{sight: llm.SendImages}
	main.fault = func(context.Context) error {
		main.sight = llm.OmitImages
		return nil
	}
	if !runTurn(t, photoTurn(), main, nil) {
		t.Error("the person is not told")
	}
}

func TestMessageInterruptsTheDescriptionOfAnImage(t *testing.T) {
	j, main, vision := photoTurn(), &model{sight: llm.DescribeImages}, &model{}
	vision.fault = func(ctx context.Context) error {
		vision.fault = nil
		j.waiting = []transcript.Entry{{User: &transcript.User{Text: "And its colour?"}}}
		j.interrupt()
		<-ctx.Done()
		return &llm.Error{Kind: llm.Cancelled}
	}
	if runTurn(t, j, main, vision) || len(vision.shown) != 2 || len(main.shown) != 1 {
		t.Fatalf("%d calls for a description and %d for an answer, want 2 and 1, and the image seen", len(vision.shown), len(main.shown))
	}
	if shown := main.shown[0]; len(shown) != 2 || !strings.Contains(shown[0].Text, "a tabby") {
		t.Errorf("the model was shown %+v", shown)
	}
}
