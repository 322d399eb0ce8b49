package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
)

// supervisorGrace is how long a supervisor gets to clean up. It needs milliseconds, unless a
// process is stuck in the kernel.
const supervisorGrace = 5 * time.Second

// commandSpec is what the daemon writes to a supervisor's standard input.
type commandSpec struct {
	Command      string
	Workspace    string
	TempParent   string
	Env          []string
	MaxProcesses int
	Sandbox      *sandbox // nil: unconfined
}

// sandbox describes the limits within which a command runs.
type sandbox struct {
	Landlock    int // ABI version
	Readable    []string
	Writable    []string
	Network     bool
	Protected   []int // the daemon and the supervisor
	UserTasks   int   // RLIMIT_NPROC
	MaxFileSize int64 // RLIMIT_FSIZE
}

// report is what a supervisor writes to its standard error. Its standard output is the command's.
type report struct {
	Status string // how the shell ended
	Error  string // why the command did not finish
}

// launch has a supervisor run the command, and returns when none of its processes is left.
func launch(ctx context.Context, spec commandSpec, maxOutput int, share *memlimit.Share) (output, status string, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	program, err := executable()
	if err != nil {
		return "", "", err
	}
	// While its output waits for memory, the command waits too. Once it has ended, the
	// little that is left in the pipe must be read at once, or WaitDelay would drop it.
	running, ended := context.WithCancel(ctx)
	defer ended()
	reported := reportCollector{ended: ended}
	collected := &outputCollector{limit: maxOutput, stop: stop, awaitMemory: func(size int) {
		_ = share.Cover(running, tools.MemoryPerByte*int64(size))
	}}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args = []string{roleSupervisor}
	cmd.Env = []string{}
	cmd.SysProcAttr = detached()
	cmd.Stdout = collected
	cmd.Stderr = &reported
	// The supervisor kills the command when its standard input closes.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", "", err
	}
	cmd.Cancel = stdin.Close
	cmd.WaitDelay = supervisorGrace
	if err := cmd.Start(); err != nil {
		return "", "", err
	}
	writeErr := json.NewEncoder(stdin).Encode(spec)
	waitErr := cmd.Wait() // a started process must be waited for, even if the write failed

	var r report
	decodeErr := json.Unmarshal(reported.report, &r)
	switch {
	case decodeErr == nil && r.Error == "" && !collected.overflowed:
		err = nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case r.Error != "":
		err = errors.New(r.Error)
	default:
		err = fmt.Errorf("its supervisor failed: %w", errors.Join(writeErr, waitErr, errors.New(string(reported.report))))
	}
	return string(collected.output), r.Status, err
}

// reportCollector keeps a supervisor's report, which it writes when the command has ended.
type reportCollector struct {
	ended  func()
	report []byte
}

func (c *reportCollector) Write(p []byte) (int, error) {
	c.ended()
	c.report = append(c.report, p...)
	return len(p), nil
}

// outputCollector keeps a command's output, and stops the command when there is too much.
type outputCollector struct {
	limit       int
	stop        context.CancelCauseFunc
	awaitMemory func(size int)
	output      []byte
	overflowed  bool
}

func (c *outputCollector) Write(p []byte) (int, error) {
	room := c.limit - len(c.output)
	c.awaitMemory(len(c.output) + min(len(p), room))
	c.output = append(c.output, p[:min(len(p), room)]...)
	if len(p) > room && !c.overflowed {
		c.overflowed = true
		c.stop(fmt.Errorf("it wrote more than %d bytes (shell.max_output_bytes); send long output to a file", c.limit))
	}
	return len(p), nil
}
