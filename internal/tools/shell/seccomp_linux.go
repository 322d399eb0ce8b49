//go:build amd64 || arm64

package shell

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A denyRule makes a system call fail when all of its conditions hold.
type denyRule struct {
	call  uint32
	when  []condition
	errno unix.Errno
}

func deny(call uint32, when ...condition) denyRule { return denyRule{call, when, unix.EPERM} }

// A word is 32 bits of the kernel's struct seccomp_data.
type word struct{ offset, mask uint32 }

// arg is the low half of an argument, which is all that the kernel reads of an int.
func arg(n uint32) word { return word{16 + 8*n, math.MaxUint32} }

func (w word) masked(mask uint32) word      { return word{w.offset, mask} }
func (w word) is(value uint32) condition    { return condition{w, value, true} }
func (w word) isNot(value uint32) condition { return condition{w, value, false} }

type condition struct {
	word
	value uint32
	equal bool
}

// installFilter applies the rules to this thread and all that it starts. Calls of another
// architecture have other numbers, so they are all refused.
func installFilter(rules []denyRule) error {
	const x32 = 1 << 30
	number := word{0, math.MaxUint32}
	architecture := word{4, math.MaxUint32}
	program := append(failIf(unix.ENOSYS, architecture.isNot(auditArch)), failIf(unix.ENOSYS, number.masked(x32).isNot(0))...)
	for _, r := range rules {
		program = append(program, failIf(r.errno, append([]condition{number.is(r.call)}, r.when...)...)...)
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

// failIf compiles to code that returns errno if all conditions hold, and else runs on past its end.
func failIf(errno unix.Errno, conditions ...condition) []unix.SockFilter {
	const perCondition = 3
	var code []unix.SockFilter
	for i, c := range conditions {
		compare := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: c.value}
		pastEnd := uint8(perCondition*(len(conditions)-1-i) + 1)
		if c.equal {
			compare.Jf = pastEnd
		} else {
			compare.Jt = pastEnd
		}
		code = append(code,
			unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: c.offset},
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: c.mask},
			compare)
	}
	return append(code, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
}
