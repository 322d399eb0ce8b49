// Command playground is a chat in the terminal with the real daemon, which
// serves a local Feishu emulator through its real adapter.
//
// The model is the one of OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL or,
// without them, a script that searches a sample handbook for a question and echoes anything else.
// The settings in playground.yaml are put on top of the playground's own. The guides in docs/guides
// show its commands at work. Piped lines are sent one by one, each once the last is answered.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"gatewayd/test/rig"
)

func main() {
	binary := flag.String("gatewayd", "bin/gatewayd", "the daemon to run")
	settings := flag.String("settings", "playground.yaml", "a file of settings to put on top of the playground's, if it exists")
	flag.Parse()
	if err := run(*binary, *settings); err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run(binary, settings string) error {
	path, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return playground{
		daemon: rig.Target{Kind: rig.Gatewayd, Path: path}, settings: settings,
		getenv: os.Getenv, in: os.Stdin, out: os.Stdout,
		interactive: term.IsTerminal(int(os.Stdin.Fd())),
	}.run(ctx)
}
