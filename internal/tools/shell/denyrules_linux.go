//go:build amd64 || arm64

package shell

import "golang.org/x/sys/unix"

// denyRules lists the system calls with which a command could bypass Landlock.
func (s sandbox) denyRules() []denyRule {
	const socketType = 0xf // the rest of the argument is flags
	rules := []denyRule{
		// One of a pair of datagram sockets could still send to any address.
		deny(unix.SYS_SOCKETPAIR,
			arg(1).masked(socketType).isNot(unix.SOCK_STREAM),
			arg(1).masked(socketType).isNot(unix.SOCK_SEQPACKET)),
		deny(unix.SYS_SOCKETPAIR, arg(0).isNot(unix.AF_UNIX)),
		// These could change another process's limits and priority.
		deny(unix.SYS_PRLIMIT64, arg(0).isNot(0)),
		deny(unix.SYS_SETPRIORITY, arg(0).isNot(unix.PRIO_PROCESS)),
		deny(unix.SYS_SETPRIORITY, arg(1).isNot(0)),
	}
	for _, call := range []uint32{
		unix.SYS_IO_URING_SETUP, // opens sockets unseen by this filter
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_SYSLOG,
		// These reach objects outside the file system that all of the user's processes share.
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
	} {
		rules = append(rules, deny(call))
	}
	if s.Network {
		rules = append(rules, deny(unix.SYS_SOCKET, arg(0).isNot(unix.AF_INET), arg(0).isNot(unix.AF_INET6)))
	} else {
		rules = append(rules, deny(unix.SYS_SOCKET))
	}
	if s.Landlock < landlockTruncate {
		rules = append(rules, truncationRules()...)
	}
	if s.Landlock < landlockSignals {
		rules = append(rules, signalRules(s.Protected)...)
	}
	return rules
}

// truncationRules deny the ways to empty a file without opening it for writing.
func truncationRules() []denyRule {
	rules := []denyRule{deny(unix.SYS_TRUNCATE), {call: unix.SYS_OPENAT2, errno: unix.ENOSYS}}
	for call, flags := range openCalls() {
		mode := flags.masked(unix.O_ACCMODE)
		rules = append(rules, deny(call, flags.masked(unix.O_TRUNC).isNot(0), mode.isNot(unix.O_WRONLY), mode.isNot(unix.O_RDWR)))
	}
	return rules
}

// signalRules deny the ways to signal the daemon. A filter cannot tell the ID of a daemon thread from that of
// a command's child, so kill is allowed only for the caller's own group, and with signal 0.
func signalRules(protected []int) []denyRule {
	const fioSetOwn = 0x8901
	rules := []denyRule{
		deny(unix.SYS_KILL, arg(0).isNot(0), arg(1).isNot(0)),
		deny(unix.SYS_TKILL), deny(unix.SYS_RT_SIGQUEUEINFO), deny(unix.SYS_PIDFD_SEND_SIGNAL),
		// The owner of a descriptor is sent SIGIO.
		deny(unix.SYS_FCNTL, arg(1).is(unix.F_SETOWN)), deny(unix.SYS_FCNTL, arg(1).is(unix.F_SETOWN_EX)),
		deny(unix.SYS_IOCTL, arg(1).is(fioSetOwn)), deny(unix.SYS_IOCTL, arg(1).is(unix.SIOCSPGRP)),
	}
	for _, id := range protected {
		isProtected := arg(0).is(uint32(id))
		rules = append(rules, deny(unix.SYS_TGKILL, isProtected), deny(unix.SYS_RT_TGSIGQUEUEINFO, isProtected))
	}
	return rules
}
