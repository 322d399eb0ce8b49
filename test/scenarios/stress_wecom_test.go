//go:build stress

package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
	"gatewayd/test/wecom"
)

// A crowd writes at once under WeCom's rate limits, a fifth of it with a file, while one group asks more than its limit allows.
func TestStressWeComCrowd(t *testing.T) {
	const people, groupQuestions = 500, 35
	onBothStores(t, func(t *testing.T, store storeURL) {
		slowly := func(r *model.Request) model.Reply {
			time.Sleep(2 * time.Second) // long enough for a preview
			return helpful(r)
		}
		s, p := startOnWeCom(t, rig.Options{Script: slowly}, rig.Config{
			"store.url": store(t), "bots.wecom.pacing": true, "bots.wecom.streaming": true, "models.main.context_window": 200_000,
		})
		p.Configure(func(settings *wecom.Settings) { settings.RateLimits = true })
		began := time.Now()
		group := p.Group()
		for n := range groupQuestions {
			group.Post(platform.Draft{From: fmt.Sprint("member", n), Text: "/whoami", Mention: true})
		}
		var chats []platform.Chat
		for n := range people {
			name := fmt.Sprint("person", n)
			draft := wecom.Draft{Text: question(n)}
			if n%5 == 0 {
				draft.Quote = &wecom.Draft{File: &wecom.File{Name: "data.bin", Data: make([]byte, 1<<20)}}
			}
			p.Server.Direct(name).Post(draft)
			chats = append(chats, p.Direct(name))
		}

		unanswered := func(in platform.Chat) bool {
			said := platform.FromBot(in)
			return len(said) == 0 || said[0].Unfinished
		}
		if !eventually(10*patience, func() bool { return !slices.ContainsFunc(chats, unanswered) }) {
			t.Fatal("some people have no answer")
		}
		s.figure("%d people were answered in %v, with %d MB of memory at the peak", people, time.Since(began), stressPeakMB(s))
		if !eventually(10*patience, func() bool { return len(platform.FromBot(group)) == groupQuestions }) {
			t.Fatalf("the group has %d answers", len(platform.FromBot(group)))
		}
		for n, in := range chats {
			if said := platform.FromBot(in); len(said) != 1 || !strings.Contains(said[0].Text, answer(n)) {
				t.Errorf("%s got %+v", question(n), said)
			}
		}
		files := 0
		for n := 0; n < people; n += 5 {
			files += strings.Count(s.promptFor(n), "saved in the workspace")
		}
		subscriptions, _ := p.Subscriptions()
		if refusals := p.Refusals(); len(refusals) > 0 || subscriptions != 1 || files != people/5 {
			t.Errorf("%d files arrived over %d sockets, and WeCom refused %q", files, subscriptions, refusals)
		}
	})
}
