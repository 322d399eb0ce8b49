//go:build stress

package scenarios

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// largeScreenshot returns a PNG of 8192² pixels with eight bits for each colour, as programs usually save it.
func largeScreenshot(s *scene) []byte {
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	s.must(encoder.Encode(&file, image.NewNRGBA(image.Rect(0, 0, 8192, 8192))))
	return file.Bytes()
}

func TestStressLargestPictureIsShownUnlessStopped(t *testing.T) {
	const limitMB = 1024
	s := start(t, rig.Options{Config: rig.Config{"models.main.vision": "true", "gateway.memory_limit": fmt.Sprint(limitMB, "MiB")}})
	picture := largeScreenshot(s)
	peakMB := watchMemory(s)
	whole := stressCPU(s, func() {
		s.dm.Post(feishu.Draft{Image: picture})
		s.dm.Say(question(1))
		s.await(s.dm, 1, 3*patience)
	})
	if imagesIn(lastRequest(s)) != 1 {
		t.Errorf("the picture was not shown: %s", lastRequest(s).Text("user"))
	}

	bob := s.App.Direct("bob")
	stopped := stressCPU(s, func() {
		bob.Post(feishu.Draft{Image: picture})
		bob.Say(question(2))
		if !eventually(patience, s.HasChildren) {
			t.Fatal("no child decodes the picture")
		}
		bob.Say("/stop")
		if !bob.Wait(patience, shows("Stopped")) || !eventually(patience, func() bool { return !s.HasChildren() }) {
			s.fail(bob, "/stop did not end the decoding")
		}
	})
	peak := peakMB()
	s.figure("%d MB at the peak; %v of CPU to show the picture, and %v until /stop had ended it", peak, whole, stopped)
	if peak > limitMB/2 || stopped > whole/2 {
		t.Error("the picture took more than half the limit, or was still decoded after /stop")
	}
}

// largeWorkbook returns an xlsx file with about 15 MB of text.
func largeWorkbook(s *scene) []byte {
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter("Sheet1")
	s.must(err)
	notes := strings.ReplaceAll(stressProse(1500), "\n", " ")
	for row := 1; row <= 10_000; row++ {
		s.must(sheet.SetRow(fmt.Sprint("A", row), []any{fmt.Sprint("order", row), row, notes}))
	}
	s.must(sheet.Flush())
	file, err := book.WriteToBuffer()
	s.must(err)
	return file.Bytes()
}

func TestStressLargeWorkbooksKeepToTheMemoryLimit(t *testing.T) {
	const people, limitMB = 12, 256
	s := start(t, rig.Options{
		Config: rig.Config{"gateway.memory_limit": fmt.Sprint(limitMB, "MiB"), "bots.main.pacing": false},
		Script: func(r *model.Request) model.Reply {
			reply := helpful(r)
			reply.Delay = 4 * time.Second
			return reply
		},
	})
	workbook := largeWorkbook(s)
	peakMB := watchMemory(s)
	chats := stressPeople(s, people)
	for _, chat := range chats {
		chat.Post(feishu.Draft{File: &feishu.File{Name: "orders.xlsx", Data: workbook}})
		chat.Say(question(1))
	}
	for _, chat := range chats {
		s.await(chat, 1, 10*patience)
	}
	for _, r := range s.Model.Requests() {
		if !strings.Contains(r.Text("user"), "order1 ") {
			t.Fatalf("a workbook was not read: %.600s", r.Text("user"))
		}
	}
	peak := peakMB()
	s.figure("%d workbooks: %d MB at the peak with children, and %d MB without, under a limit of %d", people, peak, stressPeakMB(s), limitMB)
	if peak > limitMB*5/4 {
		t.Errorf("%d MB at the peak, under a limit of %d", peak, limitMB)
	}
}

// Each turn reads far more than its window holds, so most of its results are shrunk.
func TestStressLargeResultsKeepToTheMemoryLimit(t *testing.T) {
	const people, rounds, callsEach, limitMB = 30, 12, 8, 128
	s := start(t, rig.Options{
		ContextWindow: 128_000,
		Config:        rig.Config{"gateway.memory_limit": fmt.Sprint(limitMB, "MiB"), "bots.main.pacing": false},
		Script: func(r *model.Request) (reply model.Reply) {
			read := 0
			for _, m := range r.Messages {
				if m.Role == "tool" {
					read++
				}
			}
			if read >= rounds*callsEach {
				return model.Reply{Text: answer(1)}
			}
			for i := range callsEach {
				reply.Calls = append(reply.Calls, model.ToolCall{Name: "read_file", Arguments: fmt.Sprintf(`{"path":"part%d"}`, read+i)})
			}
			return reply
		},
	})
	for i := range rounds * callsEach {
		s.must(s.WriteFile(fmt.Sprint("part", i), stressProse(24<<10)))
	}
	peakMB := watchMemory(s)
	chats := stressPeople(s, people)
	for _, chat := range chats {
		chat.Say(question(1))
	}
	for _, chat := range chats {
		s.await(chat, 1, 10*patience)
	}
	peak := peakMB()
	s.figure("%d turns that each read %d files of 24 KB: %d MB at the peak, under a limit of %d", people, rounds*callsEach, peak, limitMB)
	if peak > limitMB*5/4 {
		t.Errorf("%d MB at the peak, under a limit of %d", peak, limitMB)
	}
}
