package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Result is how a command ended.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Run runs gatewayd with these arguments to its end, in the directory and environment of the gateway,
// which may be serving meanwhile. An exit status other than 0 is no error.
func (r *Rig) Run(timeout time.Duration, args ...string) (Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, r.target.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, r.environment(), &stdout, &stderr
	cmd.WaitDelay = timeout
	err := cmd.Run()
	result := Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	if result.Status < 0 {
		return result, fmt.Errorf("gatewayd %s: %w\n%s", strings.Join(args, " "), errors.Join(err, ctx.Err()), result.Stderr)
	}
	return result, nil
}

func (r *Rig) serveCommand() *exec.Cmd {
	cmd := exec.Command(r.target.Path)
	switch {
	case r.target.Kind == Floor:
		cmd = exec.Command("/proc/self/exe", floorArgument)
	case r.target.Kind == Launcher:
	case r.options.NoConfigFile:
		cmd.Args = append(cmd.Args, "serve")
	default:
		cmd.Args = append(cmd.Args, "serve", "--config", r.ConfigFile)
	}
	cmd.Dir, cmd.Env = r.Dir, r.environment()
	return cmd
}

// ambient matches the variables that would point the gateway at its user's own bots, model, proxy or service manager.
var ambient = regexp.MustCompile(`^(GATEWAYD_|FEISHU_|OPENAI_|WATCHDOG_|NOTIFY_SOCKET=|PWD=|SSL_CERT_|(?i:(HTTPS?|NO)_PROXY=))`)

func (r *Rig) environment() []string {
	env := append(slices.DeleteFunc(os.Environ(), ambient.MatchString), "HOME="+r.Dir, "TMPDIR="+r.root)
	if r.target.Kind != Gatewayd {
		env = append(env,
			"NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
			"RIG_FEISHU_URL="+r.Feishu.URL, "RIG_MODEL_URL="+r.Model.URL,
			"RIG_APP_ID="+r.App.ID, "RIG_APP_SECRET="+r.App.Secret, "RIG_DIR="+r.Dir,
			fmt.Sprint("RIG_HTTP_PORT=", r.port.number), fmt.Sprint("RIG_CONTEXT_WINDOW=", r.options.ContextWindow),
			"RIG_STREAMING="+map[bool]string{false: "0", true: "1"}[r.options.Streaming],
		)
	}
	for name, value := range r.Env {
		env = append(env, name+"="+value)
	}
	return env
}
