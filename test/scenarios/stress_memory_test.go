//go:build stress

package scenarios

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// A follow-up about photos must cost the same however many other people have sent photos.
func TestStressPhotosAreConvertedOnce(t *testing.T) {
	const photosEach = 4
	baseURL := stressModel(t, func(_ *http.Request, q string, emit func(string)) { emit(answerTo(q)) })
	s := start(t, rig.Options{Config: rig.Config{"models.main.base_url": baseURL, "models.main.vision": "true"}})
	photo, chats := stressPhoto(2016, 1512, 56), stressPeople(s, 16)
	ask := func(chats []*feishu.Chat, n int) time.Duration {
		return stressCPU(s, func() {
			for _, chat := range chats {
				chat.Say(question(n))
				s.await(chat, n, 3*patience)
			}
		}) / time.Duration(len(chats))
	}
	show := func(from, to int) {
		for i := from; i < to; i++ {
			for j := range photosEach {
				chats[i].Post(feishu.Draft{Image: photo(i*photosEach + j)})
			}
			ask(chats[i:i+1], 1)
		}
	}
	show(0, 2)
	few := ask(chats[:2], 2)
	show(2, len(chats))
	many := ask(chats, 3)
	s.figure("photos of %d KB; CPU for a follow-up: %v with 2 people, %v with %d", len(photo(0))>>10, few, many, len(chats))
	if many > 4*few {
		t.Errorf("with %d photos in use a follow-up costs %d times the CPU", len(chats)*photosEach, many/few)
	}
}

// A turn must not hold its pictures several times over. deploy/kubernetes gives the daemon 1 GiB for 220 turns at once.
func TestStressTurnsWithScreenshotsFitInMemory(t *testing.T) {
	const people, picturesEach, sizedFor, limitMB = 30, 5, 220, 1024
	var waiting atomic.Int64
	baseURL := stressModel(t, func(r *http.Request, q string, emit func(string)) {
		if q == question(2) {
			waiting.Add(1)
			<-r.Context().Done()
		}
		emit(answerTo(q))
	})
	s := start(t, rig.Options{Config: rig.Config{"models.main.base_url": baseURL, "models.main.vision": "true"}})
	picture, chats, idle := stressPhoto(1920, 1080, 56)(0), stressPeople(s, people), stressPeakMB(s)
	for _, chat := range chats {
		for range picturesEach {
			chat.Post(feishu.Draft{Image: picture})
		}
		chat.Say(question(1))
		s.await(chat, 1, patience)
	}
	for _, chat := range chats {
		chat.Say(question(2))
	}
	eventually(2*patience, func() bool { return waiting.Load() == people })
	each := float64(stressPeakMB(s)-idle) / people
	s.figure("%d pictures of %d KB in each history: %d MB at the peak, %.1f MB for each turn",
		picturesEach, len(picture)>>10, stressPeakMB(s), each)
	if pictures := float64(picturesEach*len(picture)) / (1 << 20); each > 2*pictures {
		t.Errorf("a turn holds %.1f times its pictures, so %d MB is full at %.0f turns, not %d", each/pictures, limitMB, limitMB/each, sizedFor)
	}
}

// stressBlankPNG is a valid, interlaced, 16-bit RGBA picture of side by side pixels. The side is a multiple of 8.
func stressBlankPNG(side int) []byte {
	file := []byte("\x89PNG\r\n\x1a\n")
	chunk := func(kind string, data []byte) {
		body := append([]byte(kind), data...)
		file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
		file = binary.BigEndian.AppendUint32(append(file, body...), crc32.ChecksumIEEE(body))
	}
	size := binary.BigEndian.AppendUint32(nil, uint32(side))
	chunk("IHDR", slices.Concat(size, size, []byte{16, 6, 0, 0, 1}))
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for _, pass := range [][2]int{{8, 8}, {8, 8}, {4, 8}, {4, 4}, {2, 4}, {2, 2}, {1, 2}} {
		row := make([]byte, 1+8*side/pass[0])
		for range side / pass[1] {
			_, _ = w.Write(row) // a buffer takes every write
		}
	}
	_ = w.Close()
	chunk("IDAT", packed.Bytes())
	chunk("IEND", nil)
	return file
}

// One small file must not take the memory that deploy/kubernetes gives the whole daemon.
func TestStressOnePictureFitsInMemory(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"models.main.vision": "true"}})
	picture := stressBlankPNG(8192)
	cpu := stressCPU(s, func() {
		s.dm.Post(feishu.Draft{Image: picture})
		s.dm.Say(question(1))
		s.await(s.dm, 1, 3*patience)
	})
	s.figure("a file of %d KB took %d MB and %v of CPU", len(picture)>>10, stressPeakMB(s), cpu)
	if peak := stressPeakMB(s); peak > 512 {
		t.Errorf("one picture of %d KB took %d MB of the 1,024 that the daemon is given", len(picture)>>10, peak)
	}
}

// Turns beyond what memory allows must wait in the store, and then be answered.
func TestStressLongHistoriesKeepToTheMemoryLimit(t *testing.T) {
	const people, historyKB, limitMB = 600, 280, 200
	baseURL := stressModel(t, func(_ *http.Request, q string, emit func(string)) {
		if q == question(9) {
			time.Sleep(8 * time.Second)
		}
		emit(answerTo(q))
	})
	s := start(t, rig.Options{
		Config: rig.Config{"models.main.base_url": baseURL, "bots.main.pacing": false},
		Env:    map[string]string{"GOMEMLIMIT": fmt.Sprint(limitMB, "MiB")},
	})
	chats, half := stressPeople(s, people), stressProse(historyKB<<9)
	for _, chat := range chats {
		for n := 1; n <= 2; n++ {
			chat.Say(half + question(n))
			s.await(chat, n, patience)
		}
	}
	cpu := stressCPU(s, func() {
		for _, chat := range chats {
			chat.Say(question(9))
		}
		for _, chat := range chats {
			s.await(chat, 9, 6*patience)
		}
	})
	s.figure("%d turns with %d KB of history: %d MB at the peak, %v of CPU each", people, historyKB, stressPeakMB(s), cpu/people)
	if peak := stressPeakMB(s); peak > limitMB*5/4 {
		t.Errorf("%d MB at the peak, under a limit of %d", peak, limitMB)
	}
}
