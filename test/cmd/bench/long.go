package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

const (
	longChats = 16
	// historyTurns turns with an answer of historyAnswer bytes each make a history of about 75,000 tokens.
	historyTurns  = 50
	historyAnswer = 5200
	longTurns     = 4 // in each chat
	toolRounds    = 3
	fileBytes     = 2000
	answerBytes   = 2000
	answerPace    = 20 * time.Millisecond
)

// A longRun is one gateway whose chats have long histories.
type longRun struct {
	run
	measuring    atomic.Bool
	calls, bytes atomic.Int64
}

// measureLong measures turns that have a long history, call tools and stream their answer. Only gatewayd can be given the tool.
func measureLong(target rig.Target, timeCap time.Duration, res *result) (err error) {
	if target.Kind != rig.Gatewayd {
		return nil
	}
	r := &longRun{run: run{timeCap: timeCap}}
	r.Rig, err = rig.New(target, rig.Options{Script: r.script, Forget: true, Streaming: true, ContextWindow: 200_000, Config: rig.Config{
		"bots.main.pacing": false, "agents.default.tools": []string{"read_file"},
	}})
	if err != nil {
		return err
	}
	defer r.Close()
	for round := range toolRounds {
		if err := r.WriteFile(fileName(round), prose(fileName(round), fileBytes)); err != nil {
			return err
		}
	}
	if err := r.Start(); err != nil {
		return err
	}
	return r.measure(res)
}

func (r *longRun) measure(res *result) error {
	history := workload{name: "long", workers: longChats, turns: longChats * historyTurns, perChat: historyTurns}
	timings, _, err := r.load(history)
	if err != nil {
		return err
	}
	if len(timings) < history.turns {
		return errors.New("the histories were not written in time:\n" + r.LogTail())
	}
	time.Sleep(idleTime) // for the history index

	r.measuring.Store(true)
	cpuBefore := r.Usage().CPU
	timings, _, err = r.load(workload{name: "long", workers: longChats, turns: longChats * longTurns, perChat: longTurns})
	res.LongTurns = len(timings)
	if calls := r.calls.Load(); calls > 0 {
		res.CPUPerLongCallMS = milliseconds(r.Usage().CPU-cpuBefore) / float64(calls)
		res.LongPromptKB = float64(r.bytes.Load()) / float64(calls) / 1000
	}
	return err
}

func (r *longRun) script(req *model.Request) model.Reply {
	question, rounds, bytes := "", 0, 0
	for _, m := range req.Messages {
		bytes += len(m.Text)
		switch {
		case m.Role == "tool":
			rounds++
		case m.Role == "user" && questionToken.MatchString(m.Text):
			question = questionToken.FindString(m.Text)
			rounds = 0
		}
	}
	if !r.measuring.Load() {
		return model.Reply{Text: prose(question, historyAnswer) + answerTo(question), DeltaRunes: historyAnswer}
	}
	r.calls.Add(1)
	r.bytes.Add(int64(bytes))
	if rounds < toolRounds {
		return model.Call("read_file", map[string]any{"path": fileName(rounds)})
	}
	return model.Reply{Text: prose(question, answerBytes) + answerTo(question), Pace: answerPace}
}

func fileName(round int) string { return fmt.Sprintf("notes-%d.txt", round) }

// prose returns about size bytes of English and Chinese paragraphs that repeat no other text.
func prose(subject string, size int) string {
	subject = strings.ToLower(subject)
	var text strings.Builder
	for n := 1; text.Len() < size; n++ {
		fmt.Fprintf(&text, "Point %d on %s: the \"rollout\" went as planned, and the team will review it next week. 第 %d 项已经完成。\n\n", n, subject, n)
	}
	return text.String()
}
