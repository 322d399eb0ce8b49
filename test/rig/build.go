package rig

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// RunTests is the body of a TestMain whose tests judge gatewayd. It sets target to the binary
// that GATEWAYD names, or else to a fresh build, runs the tests and returns their exit status.
func RunTests(m interface{ Run() int }, target *Target) int {
	dir, err := os.MkdirTemp("", "gatewayd-build-")
	if err == nil {
		defer os.RemoveAll(dir)
		target.Path, err = binary(dir)
	}
	if err == nil {
		err = forbidCaching()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

func binary(dir string) (string, error) {
	if path := os.Getenv("GATEWAYD"); path != "" {
		if !filepath.IsAbs(path) {
			return "", fmt.Errorf("GATEWAYD=%s: the path must be absolute", path)
		}
		return exec.LookPath(path)
	}
	// These are the flags of `make build`, so the two share a build cache.
	path := filepath.Join(dir, "gatewayd")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "gatewayd/cmd/gatewayd")
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building gatewayd: %w\n%s", err, output)
	}
	return path, nil
}

// forbidCaching keeps this run's result out of Go's test cache, which cannot see that the binary changed.
// The go command caches a result only if the test logged its inputs to the file that this flag names.
func forbidCaching() error {
	flag.Parse()
	return flag.Set("test.testlogfile", "")
}
