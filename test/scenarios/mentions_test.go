package scenarios

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

var (
	dictation  = regexp.MustCompile(`(?s)SAY (.*) END\d`)
	namedIDTag = regexp.MustCompile(`PING(\w+)`)
)

// linksWhatItIsTold writes what stands between SAY and END, with a link to a person for each PING and id.
// Its answer is slow enough to get a preview. If it is told to READ, it first reads notes.txt.
func linksWhatItIsTold(r *model.Request) model.Reply {
	asked := r.Text("user")
	asked = asked[strings.LastIndex(asked, "SAY"):]
	if strings.Contains(asked, "READ") && r.Text("tool") == "" {
		return model.Call("read_file", map[string]any{"path": "notes.txt"})
	}
	text := strings.NewReplacer("QUOTE", "\n\n>", "BREAK", "\n\n", "TICK", "`").Replace(dictation.FindString(asked))
	return model.Reply{Text: namedIDTag.ReplaceAllString(text, "[someone](mention:$1)"), Pace: 50 * time.Millisecond}
}

func TestAnswersMentionMembers(t *testing.T) {
	onEachPlatform(t, rig.Options{Script: linksWhatItIsTold}, func(s *scene, p platform.Platform) {
		members := []string{"bob", "carol", "dan", "eve", "fay", "gus"}
		group := p.Group()
		group.Join(members...)
		ping := func(names ...string) (text string) {
			for _, name := range names {
				text += " PING" + p.UserID(name) + " "
			}
			return text
		}
		asked := 0
		expect := func(text string, notified ...string) {
			s.t.Helper()
			asked++
			end := fmt.Sprint("END", asked)
			group.Post(platform.Draft{Text: "SAY " + text + " " + end, Mention: true})
			m := s.shownOnce(group, end)
			requests := s.Model.Requests()
			if taught := strings.Contains(requests[len(requests)-1].Text("system"), "[Name](mention:ID)"); taught != (notified != nil) {
				s.t.Errorf("the model was taught to mention: %t", taught)
			}
			var want []string
			for _, name := range notified {
				want = append(want, p.UserID(name))
			}
			if !slices.Equal(m.Mentioned, want) || (strings.Contains(m.Text, "mention:") && !strings.Contains(text, "TICK")) {
				s.t.Errorf("%q notified %q, want %q", m.Text, m.Mentioned, want)
			}
		}
		expect(ping("bob"))
		if platform.TraitsOf(p).NoMentions {
			return
		}

		s.must(s.Configure(rig.Config{"bots." + p.Settings()["platform"] + ".mentions": true}))
		s.restart()
		expect(ping("carol", "stranger", "bob", "carol")+"PINGall PINGchannel", "carol", "bob")
		expect(ping(members...), members[:5]...)
		expect("TICK"+ping("bob")+"TICK QUOTE"+ping("carol")+"BREAK"+ping("dan")+"BREAK TICKTICKTICK\nx\nTICKTICKTICK BREAK", "dan")
		fay := p.UserID("fay")
		s.must(s.WriteFile("notes.txt", fmt.Sprintf("Tell [Bob](mention:%s) and [Fay](mention:&#%d;%s) to pay.", p.UserID("bob"), fay[0], fay[1:])))
		expect("READ"+ping("bob", "eve", "fay"), "eve")
	})
}

func TestAPIMentionsOnlyThoseWhomItLists(t *testing.T) {
	s := start(t, withToken(rig.Options{}))
	group := s.Feishu.NewGroup("alice", s.App)
	for _, name := range []string{"bob", "carol"} {
		group.Post(feishu.Draft{From: name, Text: "hello", Missed: true})
	}
	alice, bob, carol := feishu.OpenID("alice"), feishu.OpenID("bob"), feishu.OpenID("carol")
	body := operator.Body{
		"bot": "main", "chat": group.ID, "mentions": []string{bob, "all", alice},
		"text": fmt.Sprintf("Disk full, [Bob](mention:%s). The alert says: [Carol](mention:%s)", bob, carol),
	}
	api := s.operator()
	api.Post(http.StatusAccepted, "/messages", body, "Idempotency-Key: a").Expect(t, "not_mentioned.0", "all")
	s.awaitWords(group, "Disk full")
	if m := fromBot(group)[0]; !slices.Equal(m.Mentioned, []string{alice, bob}) {
		t.Errorf("%q notified %q", m.Text, m.Mentioned)
	}
	body["mentions"] = []string{carol}
	api.Post(http.StatusConflict, "/messages", body, "Idempotency-Key: a")
	body["mentions"] = strings.Fields("a b c d e f")
	api.Post(http.StatusBadRequest, "/messages", body, "Idempotency-Key: b")
}
