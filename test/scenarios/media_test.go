package scenarios

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

func (s *scene) blankPNG(width, height int) []byte {
	var picture bytes.Buffer
	s.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, height))))
	return picture.Bytes()
}

// addTranscriptionModel has the scene's model transcribe voice notes, from the next start.
func (s *scene) addTranscriptionModel() {
	s.must(s.Configure(rig.Config{
		"models.speech.base_url": s.Model.URL, "models.speech.name": "whisper", "agents.default.transcription_model": "speech",
	}))
}

func TestReadFileShowsPicturesInEachAPI(t *testing.T) {
	t.Parallel()
	for _, api := range []string{"openai", "anthropic", "responses"} {
		t.Run(api, func(t *testing.T) {
			var reads model.Reply
			for _, name := range []string{"long.png", "photo.heic", "broken.png"} {
				reads.Calls = append(reads.Calls, model.Call("read_file", map[string]any{"path": name}).Calls...)
			}
			s := start(t, rig.Options{Config: rig.Config{"models.main.vision": true, "models.main.api": api}, Script: firstThen(reads)})
			long := s.blankPNG(100, 5000)
			s.must(s.WriteFile("long.png", string(long)))
			s.must(s.WriteFile("photo.heic", "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"))
			s.must(s.WriteFile("broken.png", string(long[:50])))
			s.ask(1)
			s.prompted(1, map[string]int{"shown as 3 slices": 1, "its format is HEIC": 1, `"broken.png" is not shown: it is damaged`: 1})
			images := 0
			for _, m := range s.Model.Requests()[1].Messages {
				images += m.Images
			}
			if images != 3 {
				t.Errorf("the model saw %d pictures", images)
			}
		})
	}
}

func TestMarkdownImagesArriveAsPictures(t *testing.T) {
	reply := "![Sales](my%20chart.png) ![Again](<./my chart.png>) `![code](other.png)` ![Notes](notes.txt) ![Outside](../outside.png) END"
	onEachPlatform(t, rig.Options{Script: always(model.Reply{Text: reply})}, func(s *scene, p platform.Platform) {
		chart := s.blankPNG(8, 8)
		s.must(s.WriteFile("my chart.png", string(chart)))
		s.must(s.WriteFile("other.png", string(s.blankPNG(9, 9))))
		s.must(s.WriteFile("../outside.png", string(s.blankPNG(10, 10))))
		s.must(s.WriteFile("notes.txt", "no picture"))
		dm := p.Direct("alice")
		dm.Post(platform.Draft{Text: "Show me."})
		text := s.shownOnce(dm, "END").Text
		if strings.Contains(text, "chart.png") || !strings.Contains(text, "Sales") || !strings.Contains(text, "Not every picture") {
			s.t.Errorf("the answer reads %q", text)
		}
		eventually(patience, func() bool { return len(platform.FromBot(dm)) > 1 })
		s.awaitIdle()
		sent := platform.FromBot(dm)
		if len(sent) != 2 || sent[1].File == nil || !bytes.Equal(sent[1].File.Data, chart) {
			s.t.Errorf("want the text and then the chart alone; the chat shows %+v", sent)
		}
	})
}

func TestVoiceNotes(t *testing.T) {
	onEachPlatform(t, rig.Options{}, func(s *scene, p platform.Platform) {
		dm := p.Direct("alice")
		dm.Post(platform.Draft{Voice: model.Speech(question(1))})
		if platform.TraitsOf(p).OwnTranscripts {
			s.shownOnce(dm, answer(1))
			return
		}
		s.shownOnce(dm, "I cannot listen to voice notes")

		s.addTranscriptionModel()
		s.restart()
		dm.Post(platform.Draft{Voice: model.Speech(question(2))})
		s.shownOnce(dm, answer(2))
		dm.Post(platform.Draft{Voice: model.Garbled})
		s.shownOnce(dm, "I could not transcribe")
		dm.Post(platform.Draft{Voice: model.Speech(" ")})
		s.shownOnce(dm, "I heard no words")
	})
}

func TestVoiceNoteIsTranscribedOnceAcrossACrash(t *testing.T) {
	g := newGate()
	s := prepare(t, rig.Options{Script: g.holding(1)})
	s.addTranscriptionModel()
	s.must(s.Start())
	group := s.Feishu.NewGroup("alice", s.App)
	note := group.Post(feishu.Draft{From: "bob", Voice: model.Speech(question(1))})
	s.awaitThinking(group, g, group.Post(feishu.Draft{Text: "What does he say?", Mention: s.App, ReplyTo: note.ID}))
	s.killAndRestart()
	g.open()
	s.answeredOnce(group, 1)
	s.prompted(1, map[string]int{"transcribed by machine]\n> " + question(1): 1})
	if n := s.Model.Transcriptions(); n != 1 {
		t.Errorf("the note was transcribed %d times", n)
	}
}

func TestDoctorTriesATranscriptionModel(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor})
	s.addTranscriptionModel()
	s.must(s.Start())
	s.doctor(0, `ok +model speech +transcription`)
}
