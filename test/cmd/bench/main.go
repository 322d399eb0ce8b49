// Command bench measures gateways on the same work, beside the built-in floor.
//
//	bench [-gatewayd [NAME=]PATH]... [-launcher [NAME=]PATH]... [-cap 1m]
//
// The model answers at once (except in the burst), and streaming and rate limits are off.
// The table goes to stderr and the JSON to stdout.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"gatewayd/test/rig"
)

type namedTarget struct {
	name string
	rig.Target
}

func main() {
	rig.ServeFloorIfAsked()
	targets := []namedTarget{{"floor", rig.Target{Kind: rig.Floor}}}
	add := func(kind rig.Kind) func(string) error {
		return func(value string) error {
			name, path, named := strings.Cut(value, "=")
			if !named {
				name, path = filepath.Base(value), value
			}
			path, err := filepath.Abs(path)
			targets = append(targets, namedTarget{name, rig.Target{Kind: kind, Path: path}})
			return err
		}
	}
	flag.Func("gatewayd", "a gatewayd binary, as `[NAME=]PATH`; may be repeated", add(rig.Gatewayd))
	flag.Func("launcher", "another gateway's launcher, as `[NAME=]PATH`; may be repeated", add(rig.Launcher))
	timeCap := flag.Duration("cap", time.Minute, "the longest that one phase may run")
	flag.Parse()

	var results []result
	failed := false
	for _, target := range targets {
		log.Print("measuring ", target.name)
		res := result{Target: target.name}
		if err := measure(target.Target, *timeCap, &res); err != nil {
			log.Printf("%s: %v", target.name, err)
			res.Error, failed = err.Error(), true
		}
		results = append(results, res)
	}
	printTable(results)
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	if encoder.Encode(results) != nil || failed {
		os.Exit(1)
	}
}

func printTable(results []result) {
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 3, ' ', 0)
	defer table.Flush()
	for i, row := range (result{}).rows() {
		fmt.Fprint(table, row[0])
		for _, res := range results {
			fmt.Fprint(table, "\t", res.rows()[i][1])
		}
		fmt.Fprintln(table)
	}
}

// rows pairs each label with its value.
func (r result) rows() [][2]string {
	f := fmt.Sprintf
	if r.Error != "" {
		r.Target += " (incomplete)"
	}
	return [][2]string{
		{"", r.Target},
		{"start to connected, ms", f("%.0f", r.StartMS)},
		{"idle RSS, MB", f("%.1f", r.IdleMB)},
		{"event to model p50 / p99, ms", f("%.2f / %.2f", r.ToModel.P50, r.ToModel.P99)},
		{"event to reply p50 / p99, ms", f("%.2f / %.2f", r.ToReply.P50, r.ToReply.P99)},
		{"  turns measured", f("%d", r.SequentialTurns)},
		{"Feishu API calls per turn", f("%.2f", r.CallsPerTurn)},
		{f("%d chats: turns/s", concurrentChats), f("%.1f", r.TurnsPerSecond)},
		{"  CPU per turn, ms", f("%.2f", r.CPUPerTurnMS)},
		{"  turns measured", f("%d", r.ConcurrentTurns)},
		{f("%d chats at once, %v model: s", burstChats, burstModelDelay), f("%.2f", r.BurstSeconds)},
		{"  chats answered", f("%d", r.BurstAnswered)},
		{f("RSS after %d chats, MB", manyChats), f("%.1f", r.ManyChatsMB)},
		{"  chats answered", f("%d", r.ManyChatsAnswered)},
		{"long turns: CPU per model call, ms", f("%.2f", r.CPUPerLongCallMS)},
		{"  prompt, KB", f("%.0f", r.LongPromptKB)},
		{"  turns measured", f("%d", r.LongTurns)},
	}
}
