//go:build amd64 || arm64

package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what the sandbox uses.
const (
	landlockRefer    = 2
	landlockTruncate = 3
	landlockSignals  = 6
)

// The descriptors of a confined process, until it becomes the shell.
const (
	sandboxFD = 3 + iota
	failureFD
)

const maxFileSize = 4 << 30

func landlockVersion() (int, error) {
	version, err := landlocksys.LandlockGetABIVersion()
	if err != nil {
		return 0, fmt.Errorf("it needs Linux 5.13 or later with Landlock enabled and its system calls allowed: %w", err)
	}
	return version, nil
}

// startConfined starts cmd through a new process of this program, which enters the sandbox and then executes
// cmd.
func startConfined(cmd *exec.Cmd, s sandbox, maxProcesses int) error {
	s.Protected = append(s.Protected, os.Getpid())
	// The supervisor enforces maxProcesses by counting. This looser limit stops a fork bomb between two counts.
	s.UserTasks = userTasks() + 4*maxProcesses
	sandboxOut, sandboxIn, err := os.Pipe()
	if err != nil {
		return err
	}
	defer sandboxIn.Close()
	failureOut, failureIn, err := os.Pipe()
	if err != nil {
		return err
	}
	defer failureOut.Close()
	cmd.Path, _ = executable()
	cmd.Args = append([]string{roleConfined}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{sandboxOut, failureIn}
	startErr := cmd.Start()
	// The child has its own copies of these two.
	if err := errors.Join(startErr, sandboxOut.Close(), failureIn.Close()); err != nil {
		return err
	}
	if err := json.NewEncoder(sandboxIn).Encode(s); err != nil {
		return err
	}
	if failure, _ := io.ReadAll(failureOut); len(failure) > 0 {
		return fmt.Errorf("it could not be started in the sandbox: %s", bytes.TrimSpace(failure))
	}
	return nil
}

// userTasks counts the processes and threads of the caller's user, as RLIMIT_NPROC does.
func userTasks() (n int) {
	for _, p := range allProcesses() {
		var stat unix.Stat_t
		if unix.Stat("/proc/"+strconv.Itoa(p.id), &stat) == nil && int(stat.Uid) == os.Getuid() {
			n += p.threads
		}
	}
	return n
}

// execShell enters the sandbox and executes its arguments. It returns only if it failed.
func execShell() {
	runtime.LockOSThread() // capabilities and filters belong to a thread, and exec keeps only this one
	var s sandbox
	err := json.NewDecoder(os.NewFile(sandboxFD, "sandbox")).Decode(&s)
	if err == nil {
		err = s.enter()
	}
	if err == nil {
		err = fmt.Errorf("%s: %w", os.Args[1], syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
	}
	fmt.Fprintln(os.NewFile(failureFD, "failure"), err)
}

// enter confines the calling thread. After an error it is only partly confined, and must not run the command.
func (s sandbox) enter() error {
	// When CPU or memory runs short, the command should suffer before the daemon does.
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, 10)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	if err := unix.CloseRange(sandboxFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return os.NewSyscallError("close_range", err)
	}
	if err := lowerLimit(unix.RLIMIT_CORE, 0); err != nil {
		return err
	}
	if err := lowerLimit(unix.RLIMIT_FSIZE, uint64(min(s.MaxFileSize, maxFileSize))); err != nil {
		return err
	}
	if err := lowerLimit(unix.RLIMIT_NPROC, uint64(s.UserTasks)); err != nil {
		return err
	}
	if err := s.restrictFiles(); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	return installFilter(s.denyRules())
}

func dropCapabilities() error {
	// Without no_new_privs, root would get its capabilities back on exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var none [2]unix.CapUserData
	return os.NewSyscallError("capset", unix.Capset(&header, &none[0]))
}

func lowerLimit(resource int, value uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	value = min(value, limit.Cur)
	return os.NewSyscallError("setrlimit", unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value}))
}

// restrictFiles applies Landlock, which also keeps the command from tracing a process outside
// and from reading its memory or environment. It asks for one exact version: the library's
// best-effort mode may do nothing and call that success.
func (s sandbox) restrictFiles() error {
	writable := landlock.RWDirs(s.Writable...)
	if s.Landlock >= landlockRefer {
		writable = writable.WithRefer()
	}
	rules := []landlock.Rule{writable, landlock.RWFiles(os.DevNull)}
	for _, path := range s.Readable {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if info.IsDir() {
			rules = append(rules, landlock.RODirs(path).IgnoreIfMissing())
		} else {
			rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
		}
	}
	versions := []landlock.Config{landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6}
	config := versions[min(s.Landlock, len(versions))-1]
	if s.Network {
		config.HandledAccessNet = 0
	}
	return config.Restrict(rules...)
}
