// Command soak keeps gatewayd busy with quick answers, streamed ones, tools,
// interrupts and stops, and prints what it holds once a minute. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

const (
	people       = 40
	turnsPerChat = 50
	patience     = time.Minute
)

func main() {
	binary := flag.String("gatewayd", "bin/gatewayd", "the binary")
	lasting := flag.Duration("for", 20*time.Minute, "how long to go on")
	flag.Parse()
	if err := run(*binary, *lasting); err != nil {
		log.Fatal(err)
	}
}

type soak struct {
	*rig.Rig
	turns atomic.Int64
}

func run(binary string, lasting time.Duration) (err error) {
	binary, err = filepath.Abs(binary)
	if err != nil {
		return err
	}
	s := &soak{}
	s.Rig, err = rig.New(rig.Target{Kind: rig.Gatewayd, Path: binary}, rig.Options{
		Script: script, Streaming: true, Forget: true, ContextWindow: 8000, Config: rig.Config{"bots.main.pacing": false},
	})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.WriteFile("notes.txt", strings.Repeat("A line of notes.\n", 200)); err != nil {
		return err
	}
	if err := s.Start(); err != nil {
		return err
	}

	fmt.Println("minute   turns  goroutines  descriptors  RSS MB  heap MB")
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), lasting+time.Second)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for person := range people {
		group.Go(func() error { return s.talk(ctx, person) })
	}
	for err == nil && ctx.Err() == nil {
		select {
		case <-time.After(time.Minute - time.Since(began)%time.Minute):
			err = s.print(fmt.Sprintf("%.0f", time.Since(began).Minutes()))
		case <-ctx.Done():
		}
	}
	err = errors.Join(err, group.Wait())
	if err != nil {
		return fmt.Errorf("%w\n%s", err, s.LogTail())
	}
	time.Sleep(2 * time.Minute) // until idle connections close
	return s.print("idle")
}

func (s *soak) print(when string) error {
	samples, err := s.Metrics()
	value := func(name string) float64 {
		sum, missing := samples.Sum(name)
		err = errors.Join(err, missing)
		return sum
	}
	fmt.Printf("%6s %7d %11.0f %12.0f %7.1f %8.1f\n", when, s.turns.Load(), value("go_goroutines"), value("process_open_fds"),
		value("process_resident_memory_bytes")/(1<<20), value("go_memstats_heap_inuse_bytes")/(1<<20))
	return err
}

var request = regexp.MustCompile(`(quick|stream|read|hang)-\d+`)

func script(r *model.Request) model.Reply {
	asked := request.FindAllStringSubmatch(r.Unanswered(), -1)
	if len(r.Tools) == 0 || asked == nil {
		return model.Reply{Text: "Goal: a summary of the talk so far.\nFinished: all.\nOpen: nothing."}
	}
	latest := asked[len(asked)-1]
	reply := model.Reply{Text: "Done: " + latest[0] + "."}
	switch latest[1] {
	case "stream":
		reply.Text, reply.Pace = strings.Repeat("Words as they come. ", 30)+reply.Text, 50*time.Millisecond
	case "hang":
		reply.Delay = patience
	case "read":
		if r.Messages[len(r.Messages)-1].Role != "tool" {
			return model.Call("read_file", map[string]any{"path": "notes.txt"})
		}
	}
	return reply
}

// talk takes each kind of turn in rotation, and now and then goes on as a new person.
func (s *soak) talk(ctx context.Context, person int) error {
	for n := person; ctx.Err() == nil; n++ {
		chat := s.App.Direct(fmt.Sprintf("person%dx%d", person, n/turnsPerChat))
		kinds := [][]string{{"quick"}, {"stream"}, {"read"}, {"hang", "quick"}, {"hang", "/stop"}}
		var want string
		for _, kind := range kinds[n%len(kinds)] {
			text := fmt.Sprint(kind, "-", n)
			want = "Done: " + text
			if kind == "/stop" {
				text, want = kind, fmt.Sprint("-", n, "”")
			}
			chat.Say(text)
			time.Sleep(1500 * time.Millisecond)
		}
		finished := func(m feishu.Message) bool { return m.FromBot && !m.Streaming && strings.Contains(m.Text, want) }
		if !chat.Wait(patience, func(messages []feishu.Message) bool { return slices.ContainsFunc(messages, finished) }) {
			return fmt.Errorf("person %d never saw %q", person, want)
		}
		s.turns.Add(1)
	}
	return nil
}
