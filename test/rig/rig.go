// Package rig runs a gateway as a black box between an emulated Feishu and a scripted model.
// It needs a Unix system, and Linux to measure usage.
package rig

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
)

// Options describe one run.
type Options struct {
	Script        model.Script
	ContextWindow int  // default: 128000
	Streaming     bool // whether the gateway should stream its replies to the chat
	Forget        bool // record no model requests

	Config       Config            // changes to the default settings, as for [Rig.Configure]
	Env          map[string]string // the first value of [Rig.Env]
	NoConfigFile bool              // serve without --config
	LogFile      string            // default: a file that Close removes
}

// Rig is one gateway with its own Feishu, model and data directory.
// Methods that configure, start or end the gateway are for one goroutine at a time.
type Rig struct {
	Feishu     *feishu.Server
	App        *feishu.App // of the bot named main
	Model      *model.Server
	Dir        string // the data and working directory, kept across restarts
	ConfigFile string
	HTTPAddr   string // the gateway's own listener, as host:port
	HTTPURL    string // the same, as a URL

	// Env is added to the environment of each later start. The GATEWAYD_, FEISHU_
	// and OPENAI_ variables of whoever runs the rig are not passed on.
	Env map[string]string

	target  Target
	options Options
	root    string
	port    *port
	config  Config
	apps    map[string]*feishu.App // by bot name
	process *process

	replicated bool // other gateways may hold connections of the same apps
	guest      bool // Feishu and Model belong to another rig
}

// New prepares a run without starting the gateway.
func New(target Target, options Options) (*Rig, error) {
	options.ContextWindow = cmp.Or(options.ContextWindow, 128000)
	r := &Rig{Env: map[string]string{}, target: target, options: options, apps: map[string]*feishu.App{}}
	maps.Copy(r.Env, options.Env)
	for _, step := range []func() error{r.makeDirs, r.takePort, r.listen, r.configureDefaults} {
		if err := step(); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *Rig) makeDirs() (err error) {
	r.root, err = os.MkdirTemp("", "gatewayd-rig-")
	if err != nil {
		return err
	}
	r.Dir, r.ConfigFile = filepath.Join(r.root, "data"), filepath.Join(r.root, "gatewayd.yaml")
	r.options.LogFile = cmp.Or(r.options.LogFile, filepath.Join(r.root, "gateway.log"))
	return os.MkdirAll(r.Workspace(), 0o700)
}

func (r *Rig) takePort() (err error) {
	r.port, err = reservePort()
	if err != nil {
		return err
	}
	r.HTTPAddr = loopback(r.port.number)
	r.HTTPURL = "http://" + r.HTTPAddr
	return nil
}

func (r *Rig) listen() (err error) {
	r.Feishu, err = feishu.Listen(loopback(0))
	if err != nil {
		return err
	}
	r.Model, err = model.Listen(loopback(0), model.Options{
		Script: r.options.Script, ContextWindow: r.options.ContextWindow, Forget: r.options.Forget,
	})
	return err
}

// Workspace is the folder that the default agent's tools work in.
func (r *Rig) Workspace() string { return filepath.Join(r.Dir, "workspace") }

// WriteFile puts a file in the workspace, making the folders that its name needs.
func (r *Rig) WriteFile(name, content string) error {
	path := filepath.Join(r.Workspace(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// Close kills the gateway, stops the servers and, unless RIG_KEEP is set, removes the run's files.
func (r *Rig) Close() {
	r.Kill()
	if r.Feishu != nil && !r.guest {
		r.Feishu.Close()
	}
	if r.Model != nil && !r.guest {
		r.Model.Close()
	}
	if r.port != nil {
		r.port.release()
	}
	if os.Getenv("RIG_KEEP") != "" {
		fmt.Fprintln(os.Stderr, "rig: keeping", r.root)
		return
	}
	os.RemoveAll(r.root)
}
