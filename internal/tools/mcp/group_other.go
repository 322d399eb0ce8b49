//go:build unix && !linux

package mcp

import "syscall"

// newProcessGroup starts the child in its own group. Only Linux can kill a child when the daemon dies; here
// the child just sees its input end.
func newProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
