// Command report runs `go test` with its arguments and prints a line for each package, what is still running,
// the output of what failed, what was slowest, and what was skipped and why.
// With CI=true a skipped test fails the run.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = summarize(os.Stdout, events, os.Getenv("CI") == "true")
	events.Close()
	return errors.Join(err, cmd.Wait())
}
