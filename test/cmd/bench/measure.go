package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

const (
	idleTime        = 3 * time.Second
	warmUpTurns     = 16
	sequentialTurns = 300
	sequentialPause = 110 * time.Millisecond // so that each turn meets a gateway at rest
	concurrentChats = 64
	concurrentTurns = 5120
	turnsPerChat    = 8 // short enough that no gateway starts to summarise
	burstChats      = 1000
	burstModelDelay = time.Second
	manyChats       = 10000
)

// result holds one target's figures. A count below its constant means that the time cap was reached.
type result struct {
	Target            string      `json:"target"`
	Error             string      `json:"error,omitempty"`
	StartMS           float64     `json:"start_ms"` // median, each time from an empty directory
	IdleMB            float64     `json:"idle_rss_mb"`
	ToModel           percentiles `json:"event_to_model_ms"`
	ToReply           percentiles `json:"event_to_reply_ms"`
	SequentialTurns   int         `json:"sequential_turns"`
	CallsPerTurn      float64     `json:"feishu_calls_per_turn"`
	TurnsPerSecond    float64     `json:"turns_per_second"`
	CPUPerTurnMS      float64     `json:"cpu_ms_per_turn"`
	ConcurrentTurns   int         `json:"concurrent_turns"`
	BurstSeconds      float64     `json:"burst_seconds"`
	BurstAnswered     int         `json:"burst_answered"`
	ManyChatsMB       float64     `json:"many_chats_rss_mb"`
	ManyChatsAnswered int         `json:"many_chats_answered"`
	CPUPerLongCallMS  float64     `json:"cpu_ms_per_long_call"`
	LongPromptKB      float64     `json:"long_prompt_kb"`
	LongTurns         int         `json:"long_turns"`
}

type percentiles struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

func percentilesOf(samples []time.Duration) percentiles {
	slices.Sort(samples)
	rank := func(percent int) float64 { return milliseconds(samples[(len(samples)*percent+99)/100-1]) }
	return percentiles{rank(50), rank(99)}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
func megabytes(bytes int64) float64        { return float64(bytes) / (1 << 20) }

// measure gives each phase a fresh gateway, so that none inherits a backlog.
func measure(target rig.Target, timeCap time.Duration, res *result) error {
	var starts []time.Duration
	for _, phase := range []func(*run, *result) error{(*run).latency, (*run).throughput, (*run).burst, (*run).manyChats} {
		r := &run{timeCap: timeCap}
		var err error
		r.Rig, err = rig.New(target, rig.Options{Script: r.script, Forget: true, Config: rig.Config{"bots.main.pacing": false}})
		if err != nil {
			return err
		}
		began := time.Now()
		err = r.Start()
		if err == nil {
			starts = append(starts, time.Since(began))
			res.StartMS = percentilesOf(starts).P50
			err = phase(r, res)
		}
		r.Close()
		if err != nil {
			return err
		}
	}
	return measureLong(target, timeCap, res)
}

// run is one gateway under load.
type run struct {
	*rig.Rig
	timeCap    time.Duration
	deadline   time.Time
	modelDelay atomic.Int64
	turns      atomic.Int64
	asked      sync.Map // question -> when it first reached the model
}

var questionToken = regexp.MustCompile(`QUESTION\d{7}`)

func answerTo(question string) string { return strings.Replace(question, "QUESTION", "ANSWER", 1) }

func (r *run) script(req *model.Request) model.Reply {
	question := slices.Max(append(questionToken.FindAllString(req.Unanswered(), -1), ""))
	r.asked.LoadOrStore(question, req.Started)
	return model.Reply{Text: "Here you are: " + answerTo(question), Delay: time.Duration(r.modelDelay.Load())}
}

// timing is how long after its event a turn reached the model and the chat.
type timing struct{ toModel, toReply time.Duration }

// turn asks a question as user and waits, until the deadline at most, for its answer.
func (r *run) turn(user string) (t timing, answered bool) {
	question := fmt.Sprintf("QUESTION%07d", r.turns.Add(1))
	chat, sent := r.App.Direct(user), time.Now()
	chat.Say(question)
	answered = chat.Wait(time.Until(r.deadline), func(messages []feishu.Message) bool {
		i := slices.IndexFunc(messages, func(m feishu.Message) bool { return strings.Contains(m.Text, answerTo(question)) })
		if i >= 0 {
			t.toReply = messages[i].Updated.Sub(sent)
		}
		return i >= 0
	})
	if at, ok := r.asked.LoadAndDelete(question); ok {
		t.toModel = at.(time.Time).Sub(sent)
	}
	return t, answered
}

// workload is a number of turns shared among workers. Each worker takes its
// turns one after another and moves to a new chat every perChat turns.
type workload struct {
	name                    string
	workers, turns, perChat int
	pause                   time.Duration // before each turn
}

// load runs a workload until it is done or the time cap is reached.
func (r *run) load(w workload) (timings []timing, took time.Duration, err error) {
	began := time.Now()
	r.deadline = began.Add(r.timeCap)
	var mu sync.Mutex
	var group sync.WaitGroup
	for worker := range w.workers {
		group.Go(func() {
			for i := 0; i*w.workers+worker < w.turns && time.Now().Before(r.deadline); i++ {
				time.Sleep(w.pause)
				if t, answered := r.turn(fmt.Sprintf("%s%dx%d", w.name, worker, i/w.perChat)); answered {
					mu.Lock()
					timings, took = append(timings, t), time.Since(began)
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	if !r.Running() {
		err = errors.New("the gateway died:\n" + r.LogTail())
	}
	return timings, took, err
}

func (r *run) warmUp() error {
	timings, _, err := r.load(workload{name: "warmup", workers: 1, turns: warmUpTurns, perChat: turnsPerChat})
	if err == nil && len(timings) == 0 {
		return errors.New("the gateway answered nothing:\n" + r.LogTail())
	}
	return err
}

// feishuCalls counts API calls once those that trail a reply have had time to arrive.
func (r *run) feishuCalls() (total int) {
	time.Sleep(time.Second)
	for _, count := range r.Feishu.Calls() {
		total += count
	}
	return total
}

func (r *run) latency(res *result) error {
	time.Sleep(idleTime)
	res.IdleMB = megabytes(r.Usage().RSS)
	if err := r.warmUp(); err != nil {
		return err
	}
	callsBefore := r.feishuCalls()
	timings, _, err := r.load(workload{name: "sequential", workers: 1, turns: sequentialTurns, perChat: turnsPerChat, pause: sequentialPause})
	if len(timings) == 0 {
		return err
	}
	var toModel, toReply []time.Duration
	for _, t := range timings {
		toModel, toReply = append(toModel, t.toModel), append(toReply, t.toReply)
	}
	res.ToModel, res.ToReply, res.SequentialTurns = percentilesOf(toModel), percentilesOf(toReply), len(timings)
	res.CallsPerTurn = float64(r.feishuCalls()-callsBefore) / float64(len(timings))
	return err
}

func (r *run) throughput(res *result) error {
	if err := r.warmUp(); err != nil {
		return err
	}
	cpuBefore := r.Usage().CPU
	timings, took, err := r.load(workload{name: "concurrent", workers: concurrentChats, turns: concurrentTurns, perChat: turnsPerChat})
	res.ConcurrentTurns = len(timings)
	if len(timings) > 0 {
		res.TurnsPerSecond = float64(len(timings)) / took.Seconds()
		res.CPUPerTurnMS = milliseconds(r.Usage().CPU-cpuBefore) / float64(len(timings))
	}
	return err
}

func (r *run) burst(res *result) error {
	if err := r.warmUp(); err != nil {
		return err
	}
	r.modelDelay.Store(int64(burstModelDelay))
	timings, took, err := r.load(workload{name: "burst", workers: burstChats, turns: burstChats, perChat: 1})
	res.BurstAnswered = len(timings)
	if len(timings) < burstChats {
		took = r.timeCap
	}
	res.BurstSeconds = took.Seconds()
	return err
}

func (r *run) manyChats(res *result) error {
	timings, _, err := r.load(workload{name: "many", workers: concurrentChats, turns: manyChats, perChat: 1})
	time.Sleep(idleTime)
	res.ManyChatsAnswered, res.ManyChatsMB = len(timings), megabytes(r.Usage().RSS)
	return err
}
