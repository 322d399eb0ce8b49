package documents

import (
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// mappingSlack allows for memory that the runtime maps but does not use, such as the holes that freed buffers leave.
const mappingSlack = 32 << 20

// executable names this program's file even if an upgrade has replaced it.
func executable() (string, error) { return "/proc/self/exe", nil }

// childAttributes keeps a terminal's Ctrl-C from the child, since the daemon lets its turns finish.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// confine lets this process allocate about memory more bytes, and open no file or socket.
func confine(memory int64) error {
	// When CPU or memory runs short, the child should suffer before the daemon does.
	_ = unix.Setpriority(unix.PRIO_PGRP, 0, 5)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	mapped, err := mappedData()
	if err != nil {
		return err
	}
	// Landlock adds what needs no descriptor, such as deleting a file. A kernel without it still has the limits below.
	_ = landlock.V6.BestEffort().Restrict()
	limits := map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_NOFILE: 0}
	if !raceDetector {
		limits[unix.RLIMIT_DATA] = mapped + uint64(memory) + mappingSlack
	}
	for resource, limit := range limits {
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	return nil
}

// mappedData returns the bytes that count against RLIMIT_DATA now.
func mappedData() (uint64, error) {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var other, pages uint64
	_, err = fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &pages)
	return pages * uint64(os.Getpagesize()), err
}
