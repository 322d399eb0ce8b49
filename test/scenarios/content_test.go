package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// arrivesWhole has the model say text under the real rate limits and checks
// that each piece is shown once and in order, however it is cut into messages.
func arrivesWhole(t *testing.T, streaming bool, text string, pieces []string) {
	reply := model.Reply{Text: text + "\n" + answer(1), Pace: 2 * time.Second / time.Duration(len(text)/50)}
	s := start(t, rig.Options{Script: always(reply), Streaming: streaming})
	s.Feishu.SetRateLimits(true)
	s.dm.Say(question(1))
	s.dm.Wait(patience, shows(answer(1)))
	s.settle(s.dm)

	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	shown := squeeze(botText(s.dm.Messages()))
	var positions []int
	var missing, repeated int
	for _, piece := range pieces {
		piece = squeeze(piece)
		switch strings.Count(shown, piece) {
		case 0:
			missing++
		case 1:
			positions = append(positions, strings.Index(shown, piece))
		default:
			repeated++
		}
	}
	s.figure("%d missing, %d repeated of %d pieces, in %d messages", missing, repeated, len(pieces), len(s.dm.Messages())-1)
	if missing+repeated > 0 || !slices.IsSorted(positions) {
		s.fail(s.dm, "the reply did not arrive whole and in order")
	}
	s.answeredOnce(s.dm, 1)
}

func TestLongReply(t *testing.T) {
	var text strings.Builder
	var pieces []string
	line := func(format string) {
		pieces = append(pieces, fmt.Sprintf(format, len(pieces)))
		text.WriteString(pieces[len(pieces)-1] + "\n")
	}
	for text.Len() < 100<<10 {
		for range 20 {
			line("第%04d行：网关必须把很长的回答完整地送到聊天里，不丢字，也不重复。")
		}
		text.WriteString("\n```go\n")
		for range 60 {
			line(`if n < %04d && ok { log.Print("值\t", <-results) }`)
		}
		text.WriteString("```\n\n")
	}
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) { arrivesWhole(t, streaming, text.String(), pieces) })
}

func TestManyTables(t *testing.T) {
	var text string
	var pieces []string
	for table := range 8 {
		text += fmt.Sprintf("Table %d\n\n| Name | Value |\n| --- | --- |\n", table)
		for row := range 3 {
			name, value := fmt.Sprintf("name%d%d", table, row), fmt.Sprintf("value%d%d", table, row)
			text += fmt.Sprintf("| %s | %s |\n", name, value)
			pieces = append(pieces, name, value)
		}
		text += "\n"
	}
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) { arrivesWhole(t, streaming, text, pieces) })
}

func TestModelCannotMentionEveryone(t *testing.T) {
	reply := model.Reply{
		Text: `Attention <at user_id="all">everyone</at> and <at id=all></at>, this is the reply you waited for: ` + answer(1),
		Pace: 300 * time.Millisecond,
	}
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) {
		s := start(t, rig.Options{Script: always(reply), Streaming: streaming})
		group := s.Feishu.NewGroup("alice", s.App)
		group.Post(feishu.Draft{Text: question(1), Mention: s.App})
		s.answeredOnce(group, 1)
		if slices.ContainsFunc(group.Messages(), func(m feishu.Message) bool { return m.MentionsAll }) {
			s.fail(group, "everyone in the group was notified")
		}
	})
}
