//go:build !linux || !(amd64 || arm64)

package shell

import (
	"errors"
	"os/exec"
)

var errNoSandbox = errors.New("the sandbox needs Linux on amd64 or arm64")

func landlockVersion() (int, error) { return 0, errNoSandbox }

func startConfined(*exec.Cmd, sandbox, int) error { return errNoSandbox }

func execShell() {}
