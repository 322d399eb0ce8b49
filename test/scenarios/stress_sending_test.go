//go:build stress

package scenarios

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// One group that is busy in many topics must not use up the sending of the whole bot.
func TestStressBusyTopicGroupDelaysNobodyElse(t *testing.T) {
	const topics = 240
	s := start(t, rig.Options{})
	s.Feishu.SetRateLimits(true)
	s.ask(1)
	group := s.Feishu.NewTopicGroup("bob", s.App)
	for i := range topics {
		group.Post(feishu.Draft{From: fmt.Sprint("member", i), Text: question(100 + i), Mention: s.App})
	}
	eventually(patience, func() bool { return len(s.Model.Requests()) > topics })
	time.Sleep(time.Second)
	before, asked := len(fromBot(group)), time.Now()
	s.dm.Say("/stop")
	s.dm.Say(question(2))
	s.dm.Wait(3*patience, func(m []feishu.Message) bool { return len(fromBot(s.dm)) > 1 })
	ahead := len(fromBot(group)) - before
	s.figure("Alice's /stop was answered after %v, behind %d messages to the group; ready=%v", time.Since(asked).Round(time.Millisecond), ahead, stressReady(s))
	if ahead > 20 {
		t.Errorf("Alice's direct chat waited for %d messages to a group that takes only 4 a second, while the bot may send 15", ahead)
	}
}

// The word that a turn has stopped must overtake the answers to other people.
func TestStressStopOvertakesTheOutbox(t *testing.T) {
	const people = 400
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1)})
	s.Feishu.SetRateLimits(true)
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	chats := stressPeople(s, people)
	served := func() (n int) {
		for _, chat := range chats {
			n += len(fromBot(chat))
		}
		return n
	}
	for _, chat := range chats {
		chat.Say(question(2))
	}
	eventually(patience, func() bool { return len(s.Model.Requests()) > people })
	time.Sleep(500 * time.Millisecond)
	before, asked := served(), time.Now()
	s.dm.Say("/stop")
	s.dm.Wait(2*patience, shows("Stopped"))
	ahead := served() - before
	s.figure("confirmed after %v, behind %d of %d waiting answers", time.Since(asked).Round(time.Millisecond), ahead, people-before)
	if ahead > (people-before)/4 {
		t.Errorf("/stop was confirmed behind %d of the %d answers that were waiting", ahead, people-before)
	}
}

// A model that never stops writing must not bury the chat, and /stop must end whatever is still to come.
func TestStressRunawayAnswerCanBeStopped(t *testing.T) {
	baseURL := stressModel(t, func(r *http.Request, _ string, emit func(string)) {
		for r.Context().Err() == nil {
			emit(stressProse(3600))
		}
	})
	s := start(t, rig.Options{Config: rig.Config{"models.main.base_url": baseURL}})
	s.dm.Say(question(1))
	eventually(patience, func() bool { return len(fromBot(s.dm)) > 0 })
	written := stressProc(s, "io", "wchar:")
	before, asked := len(fromBot(s.dm)), time.Now()
	s.dm.Say("/stop")
	settle(quiet, func() int { return len(fromBot(s.dm)) })
	all := fromBot(s.dm)
	last := all[len(all)-1]
	s.figure("%d messages after /stop, for %v, and %d MB written; the last is %.60q", len(all)-before,
		last.Created.Sub(asked).Round(time.Second), (stressProc(s, "io", "wchar:")-written)>>20, last.Text)
	if len(all)-before > 10 {
		t.Errorf("the bot sent %d more messages after /stop", len(all)-before)
	}
}

// Files on their way out must not all be in memory several times over.
func TestStressSentFilesFitInMemory(t *testing.T) {
	const people, sizeMB = 12, 25
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"send_file"}}, Script: func(r *model.Request) model.Reply {
		if r.Text("tool") == "" && asks(r, 1) {
			return model.Call("send_file", map[string]any{"path": "handbook.pdf"})
		}
		return helpful(r)
	}})
	content := make([]byte, sizeMB<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	s.must(s.WriteFile("handbook.pdf", string(content)))
	chats, began := stressPeople(s, people), time.Now()
	for _, chat := range chats {
		chat.Say(question(1))
	}
	time.Sleep(500 * time.Millisecond)
	asked := time.Now()
	posted := s.dm.Say(question(2))
	s.await(s.dm, 2, 2*patience)
	bystander := time.Since(asked)
	eventually(3*patience, func() bool {
		return !slices.ContainsFunc(chats, func(c *feishu.Chat) bool { return len(fromBot(c)) < 2 })
	})
	peak := stressPeakMB(s)
	s.figure("%d MB at the peak, %d MB written, in %v; a bystander waited %v and her event was delivered %d times; %d model calls", peak,
		stressProc(s, "io", "wchar:")>>20, time.Since(began).Round(time.Second), bystander.Round(time.Millisecond), len(posted.Events[0].Acks()), len(s.Model.Requests()))
	if peak > 512 {
		t.Errorf("%d people asking for a file of %d MB took %d MB of the 1,024 that the daemon is given", people, sizeMB, peak)
	}
}

// What it costs to show an answer as it is written must not grow with the pages that are no longer shown.
func TestStressPreviewCostsOnlyItsPage(t *testing.T) {
	const people, seconds = 4, 8 // few, so that a busy machine can keep up
	sections := func(size int) (text string) {
		for len(text) < size {
			text += fmt.Sprintf("## %s\n\n%s **%sx** `%s`\n\n- %s\n- %s\n\n",
				stressProse(8), stressProse(40), stressProse(8), stressProse(8), stressProse(16), stressProse(16))
		}
		return text
	}
	baseURL := stressModel(t, func(r *http.Request, q string, emit func(string)) {
		kilobytes, _ := strconv.Atoi(strings.TrimPrefix(q, "QUESTION"))
		for emit(sections(kilobytes << 10)); r.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			emit(stressProse(16))
		}
	})
	s := start(t, rig.Options{Streaming: true, Config: rig.Config{"models.main.base_url": baseURL}})
	cost := func(kilobytes int) (cpu time.Duration, frames int) {
		var chats []*feishu.Chat
		for i := range people {
			chats = append(chats, s.App.Direct(fmt.Sprint("reader", kilobytes, "-", i)))
			chats[i].Say(question(kilobytes))
		}
		time.Sleep(5 * time.Second)
		const route = "PUT /open-apis/cardkit/v1/cards/{id}/elements/{key}/content"
		frames = -s.Feishu.Calls()[route]
		cpu = stressCPU(s, func() { time.Sleep(seconds * time.Second) })
		frames += s.Feishu.Calls()[route]
		for _, chat := range chats {
			chat.Say("/stop")
		}
		time.Sleep(3 * time.Second)
		return cpu, frames
	}
	short, shortFrames := cost(2)
	page, pageFrames := cost(20)
	long, longFrames := cost(100)
	s.figure("CPU of %d answers for %d s: %v at 2 KB (%d frames), %v at 20 KB (%d), %v at 100 KB (%d)", people, seconds, short, shortFrames, page, pageFrames, long, longFrames)
	if long > 2*page {
		t.Errorf("a card shows one page either way, but five pages cost %.1f times the CPU of one", float64(long)/float64(page))
	}
}

// What the store writes for a reply must be in proportion to the reply.
func TestStressLongReplyIsStoredOnce(t *testing.T) {
	baseURL := stressModel(t, func(_ *http.Request, q string, emit func(string)) {
		kilobytes, _ := strconv.Atoi(strings.TrimPrefix(q, "QUESTION"))
		for range kilobytes {
			emit(stressProse(1024))
		}
		emit(answerTo(q))
	})
	s := start(t, rig.Options{Config: rig.Config{"models.main.base_url": baseURL, "bots.main.pacing": false}})
	written := func(kilobytes int) int {
		chat, before := s.App.Direct(fmt.Sprint("reader", kilobytes)), stressProc(s, "io", "wchar:")
		chat.Say(question(kilobytes))
		s.await(chat, kilobytes, 2*patience)
		return stressProc(s, "io", "wchar:") - before
	}
	short, long := written(200), written(2000)
	s.figure("written: %d MB for a reply of 200 KB, %d MB for 2,000 KB", short>>20, long>>20)
	if long > 20*short {
		t.Errorf("ten times the reply wrote %d times the bytes", long/short)
	}
}

// One person's uploads must leave the database room. It needs the right to mount a tmpfs.
func TestStressUploadsLeaveTheStoreRoom(t *testing.T) {
	disk := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a tmpfs: %s", out)
	}
	t.Cleanup(func() {
		if out, err := exec.Command("umount", disk).CombinedOutput(); err != nil {
			t.Errorf("cannot unmount the tmpfs: %s", out)
		}
	})
	s := start(t, rig.Options{Config: rig.Config{"data_dir": filepath.Join(disk, "data"), "agents.default.workspace": ""}})
	bob := s.App.Direct("bob")
	for size := 32 << 20; size >= 4<<10; size /= 2 {
		bob.Post(feishu.Draft{File: &feishu.File{Name: "video.mp4", Data: make([]byte, size)}})
	}
	bob.Say(question(1))
	bob.Wait(quiet, shows(answer(1)))
	s.dm.Say(question(2))
	if !s.dm.Wait(patience, shows(answer(2))) {
		s.fail(s.dm, "after Bob's uploads nobody is answered; ready=%v", stressReady(s))
	}
}
