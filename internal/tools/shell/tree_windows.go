package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

const interpreter = "cmd.exe"

// processTree is a shell and every process that descends from it.
type processTree struct {
	shell  int
	ended  chan string // receives how the shell ended
	gone   chan struct{}
	system string
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func start(spec commandSpec, temp string) (*processTree, error) {
	system := filepath.Join(os.Getenv("SYSTEMROOT"), "System32")
	cmd := exec.Command(filepath.Join(system, interpreter))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: interpreter + ` /d /s /c "` + spec.Command + `"`}
	cmd.Dir = spec.Workspace
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	cmd.Env = append([]string{"PATH=" + system, "USERPROFILE=" + spec.Workspace, "TEMP=" + temp, "TMP=" + temp}, spec.Env...)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	tree := &processTree{shell: cmd.Process.Pid, ended: make(chan string, 1), gone: make(chan struct{}), system: system}
	go func() {
		_ = cmd.Wait() // ProcessState holds the same information
		close(tree.gone)
		tree.ended <- cmd.ProcessState.String()
	}()
	return tree, nil
}

// kill ends the tree below a shell that is still running.
func (tree *processTree) kill() {
	select {
	case <-tree.gone:
	default:
		_ = exec.Command(filepath.Join(tree.system, "taskkill.exe"), "/f", "/t", "/pid", strconv.Itoa(tree.shell)).Run()
	}
}
