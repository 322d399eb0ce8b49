package scenarios

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

func TestVeryLongAnswerEndsInAFileOnEachPlatform(t *testing.T) {
	const lines = 6000
	var text strings.Builder
	text.WriteString("```go\n")
	for n := range lines {
		fmt.Fprintf(&text, "line%04d := compute(%d) // 这一行代码 has a comment of some length\n", n, n*n)
	}
	text.WriteString("```")
	script := func(*model.Request) model.Reply { return model.Reply{Text: text.String(), DeltaRunes: 1000} }
	options := rig.Options{Script: script, Config: rig.Config{"models.main.context_window": 1_000_000}}
	onEachPlatform(t, options, func(s *scene, p platform.Platform) {
		dm := p.Direct("alice")
		dm.Post(platform.Draft{Text: question(1)})
		hasFile := func(m platform.Message) bool { return m.File != nil }
		if !eventually(patience, func() bool { return slices.ContainsFunc(platform.FromBot(dm), hasFile) }) {
			s.t.Fatalf("no file came among %d messages", len(platform.FromBot(dm)))
		}
		shown := platform.FromBot(dm)
		var all strings.Builder
		for _, m := range shown[:len(shown)-1] {
			all.WriteString(m.Text)
		}
		rest := shown[len(shown)-1].File.Data
		if len(shown) < 9 || len(shown) > 11 || !strings.Contains(all.String(), "The rest is in the file") || !bytes.HasPrefix(rest, []byte("```go\nline")) {
			s.t.Errorf("got %d messages, and a file that begins %.40q", len(shown), rest)
		}
		if count := strings.Count(all.String()+string(rest), ":= compute("); count != lines {
			s.t.Errorf("the messages and the file hold %d of %d lines", count, lines)
		}
	})
}

func TestFileFollowsATakeover(t *testing.T) {
	s := startOnPostgres(t, rig.Options{
		Script: firstThen(model.Call("send_file", map[string]any{"path": "report.bin"})),
		Config: rig.Config{"agents.default.tools": []string{"send_file"}},
	})
	content := make([]byte, 1<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	s.must(s.WriteFile("report.bin", string(content)))
	refused := s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "/im/v1/files"})
	s.dm.Say(question(1))
	if !eventually(patience, func() bool { return refused.Hits() > 0 }) {
		s.fail(s.dm, "the file was never uploaded")
	}
	s.Kill()
	s.must(s.WriteFile("report.bin", "changed since"))
	refused.Lift()
	s.join("key-2")
	if sent := s.awaitMessage(s.dm, "a file", func(m feishu.Message) bool { return m.File != nil }); !bytes.Equal(sent.File.Data, content) {
		t.Errorf("the replica sent %d bytes, which are not the file's", len(sent.File.Data))
	}
}
