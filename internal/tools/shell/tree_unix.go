//go:build unix

package shell

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const interpreter = "/bin/sh"

// processTree is a shell and every process that descends from it.
type processTree struct {
	shell int
	ended chan string   // receives how the shell ended
	gone  chan struct{} // closed when the supervisor has no child left
}

// detached puts a process in a new session, so that it gets no signal from a terminal or through its parent's
// process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func start(spec commandSpec, temp string) (*processTree, error) {
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	cmd := exec.Command(interpreter, "-c", "--", spec.Command)
	cmd.Dir = spec.Workspace
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	cmd.SysProcAttr = detached()
	cmd.Env = append([]string{
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=" + spec.Workspace, "TMPDIR=" + temp, "LANG=C.UTF-8", "TERM=dumb",
	}, spec.Env...)
	var err error
	if spec.Sandbox == nil {
		err = cmd.Start()
	} else {
		spec.Sandbox.Writable = append(spec.Sandbox.Writable, spec.Workspace, temp)
		err = startConfined(cmd, *spec.Sandbox, spec.MaxProcesses)
	}
	if err != nil {
		return nil, err
	}
	tree := &processTree{shell: cmd.Process.Pid, ended: make(chan string, 1), gone: make(chan struct{})}
	go tree.reap()
	return tree, nil
}

// reap waits for every child of the supervisor, and reports the shell's exit status.
func (tree *processTree) reap() {
	defer close(tree.gone)
	ended := tree.ended
	for {
		var status syscall.WaitStatus
		id, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case id == tree.shell && ended != nil:
			ended <- describe(status)
			ended = nil // the id may be given out again
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return fmt.Sprintf("ended by signal %d: %s", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}

// kill returns once every process of the tree has ended. It kills whole groups, so that a process cannot
// escape by forking, and keeps looking for processes that have made groups of their own.
func (tree *processTree) kill() {
	killGroup(tree.shell)
	giveUp := time.After(supervisorGrace)
	for {
		select {
		case <-tree.gone:
			return
		case <-giveUp:
			return
		case <-time.After(10 * time.Millisecond):
			for _, p := range descendants() {
				killGroup(p.group)
			}
		}
	}
}

func killGroup(id int) {
	if id > 1 { // to kill(2), 0 and -1 mean far more than one group
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}
