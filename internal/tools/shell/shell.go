// Package shell holds the tool that runs commands, and the sandbox that they run in.
//
// A command takes three processes. The daemon starts itself again as a supervisor, which stays
// outside the sandbox and kills all its descendants once the command ends or the daemon's pipe
// closes, which happens even if the daemon is killed.
// The supervisor starts the program a third time, and that process
// confines itself and becomes the shell.
package shell

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// maxCommand stays below the 128 KB that Linux allows one argument.
const maxCommand = 100 << 10

// sharedMemoryFolder is where POSIX semaphores and shared memory are kept.
const sharedMemoryFolder = "/dev/shm"

// Options are what the shell must know of the daemon.
type Options struct {
	// Hidden are the files and folders that no command may read, wherever they lie: the config
	// file, .env, files of secrets and the data directory. They need not exist. A workspace may
	// lie inside a hidden folder; commands are refused if it contains a hidden path.
	Hidden []string
}

type arguments struct {
	Command string `json:"command" jsonschema:"The command line."`
}

type shell struct {
	config Config
	hidden []string
	// landlock returns the version of Landlock to use, or why there is no sandbox.
	landlock func() (int, error)
}

// New returns the tool shell. The program must call [RunChildIfAsked].
func New(config Config, options Options) tools.Tool {
	return shell{config, options.Hidden, landlockVersion}.tool()
}

// Available returns nil if this system can confine a command, and else the reason.
func Available() error {
	_, err := landlockVersion()
	return err
}

func (s shell) tool() tools.Tool {
	description := fmt.Sprintf("Run a command with %s in the workspace, and get its output and exit status. "+
		"It gets no input and at most %s. No process, variable or change of folder outlasts the call.", interpreter, s.config.Timeout)
	if _, err := s.landlock(); err == nil {
		description += s.sandboxLimits()
	}
	return tools.New(tools.Spec{Name: "shell", Description: description, Approval: true, Traits: tools.Traits{Stores: true}}, s.run)
}

// sandboxLimits tells the model what fails in the sandbox, so that it need not find out by trying.
func (s shell) sandboxLimits() string {
	limits := " It can write only in the workspace and $TMPDIR."
	if !s.config.Network {
		limits += " There is no network."
	}
	if !s.config.SharedMemory {
		limits += " Python's multiprocessing pools and locks fail, for want of /dev/shm: use threads or subprocess."
	}
	if !slices.Contains(s.config.ReadPaths, "/proc") {
		limits += " ps and Node's process.memoryUsage() fail, for want of /proc."
	}
	return limits
}

func (s shell) run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	spec, err := s.prepare(call.Scope, args.Command)
	if err != nil {
		return tools.Failure("Not run: %v.", err)
	}
	ctx, cancel := call.Memory.WithTimeout(ctx, s.config.Timeout,
		fmt.Errorf("it ran for longer than %s (shell.timeout)", s.config.Timeout))
	defer cancel()
	watch := call.Scope.Disk.WatchCommand(spec.Workspace)
	if spec.Sandbox != nil {
		spec.Sandbox.MaxFileSize = watch.MaxFileSize()
	}
	ctx, stopWatching := stopWhenFull(ctx, watch)
	defer stopWatching()
	output, status, err := launch(ctx, spec, s.config.MaxOutputBytes, call.Memory)
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	if err != nil {
		return tools.Failure("%s[The command did not finish: %v.]", output, err)
	}
	if full := watch.Full(); full != nil {
		output += fmt.Sprintf("[Files may have been cut short, and no more can be written: %v.]\n", full)
	}
	return tools.Result{Text: fmt.Sprintf("%s[%s]", output, status)}
}

func (s shell) prepare(scope tools.Scope, command string) (commandSpec, error) {
	if strings.TrimSpace(command) == "" || len(command) > maxCommand || strings.Contains(command, "\x00") {
		return commandSpec{}, fmt.Errorf("the command must be text of 1 to %d bytes; put a longer script in a file", maxCommand)
	}
	version, err := s.landlock()
	if err != nil && s.config.Sandbox != "optional" {
		return commandSpec{}, fmt.Errorf("there is no sandbox here (%w); only the operator can allow commands without one, "+
			"by setting shell.sandbox to optional", err)
	}
	dir, err := workspace.Open(scope.Workspace)
	if err != nil {
		return commandSpec{}, err
	}
	defer dir.Close()
	spec := commandSpec{
		Command: command, Workspace: scope.Workspace, TempParent: os.TempDir(),
		Env: s.config.Env, MaxProcesses: s.config.MaxProcesses,
	}
	if version > 0 {
		spec.Sandbox = &sandbox{Landlock: version, Network: s.config.Network, Protected: []int{os.Getpid()}}
		if s.config.SharedMemory {
			spec.Sandbox.Writable = []string{sharedMemoryFolder}
		}
		spec.Sandbox.Readable, err = readablePaths(s.config.ReadPaths, s.hidden, scope.Workspace)
	}
	return spec, err
}
