//go:build linux

package deploy

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// install does what `make install` does after its build, and returns the prefix.
func install(t *testing.T) string {
	prefix := t.TempDir()
	run(t, source+"/deploy/package/stage", gatewayd.Path, prefix)
	return prefix
}

func TestInstalledBinaryServesFromAnyDirectory(t *testing.T) {
	t.Parallel()
	prefix := install(t)
	r := newRig(t, rig.Target{Path: prefix + "/bin/gatewayd"}, rig.Options{})
	fillIn(t, r, read(t, prefix, "share/gatewayd/gatewayd.yaml"), filepath.Dir(r.ConfigFile)+"/secrets/")
	serves(t, r)
}

// expectNotices checks that an installation has the terms of every module that its binary lists.
func expectNotices(t *testing.T, prefix string) {
	t.Helper()
	notices := read(t, prefix, "share/doc/gatewayd/NOTICES")
	info, err := buildinfo.ReadFile(gatewayd.Path)
	must(t, err)
	for _, module := range info.Deps {
		if !strings.Contains(notices, "==== "+module.Path+" "+module.Version+": ") {
			t.Errorf("the notices lack %s", module.Path)
		}
	}
	if !strings.Contains(notices, "==== Go: LICENSE") || !strings.Contains(notices, "Permission is hereby granted") {
		t.Errorf("the notices lack Go's own, or the licences' texts")
	}
}

func TestPackagesInstallAndServe(t *testing.T) {
	t.Parallel()
	needs.Program(t, "dpkg-deb")
	needs.Program(t, "systemd-sysusers")
	dist, root := t.TempDir(), t.TempDir()
	run(t, source+"/deploy/package/pack", gatewayd.Path, runtime.GOARCH, "v1.2.0-rc1", dist)
	name := dist + "/gatewayd_1.2.0~rc1_" + runtime.GOARCH
	dpkg := func(args ...string) {
		t.Helper()
		run(t, "dpkg", append([]string{"--root", root, "--log", dist + "/log", "--force-script-chrootless,depends,not-root,bad-path"}, args...)...)
	}
	must(t, os.MkdirAll(root+"/var/lib/dpkg", 0o755))
	dpkg("--install", name+".deb")
	if users := read(t, root, "etc/passwd"); !strings.HasPrefix(users, "gatewayd:") {
		t.Errorf("the users are %q", users)
	}
	if info, err := os.Stat(root + "/etc/gatewayd/secrets"); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder of secrets is %v (error: %v), want the mode 0700", info, err)
	}

	expectNotices(t, root+"/usr")

	r := newRig(t, rig.Target{Path: root + "/usr/bin/gatewayd"}, rig.Options{})
	_, secrets, _ := strings.Cut(unitSettings(t, "Environment")[0], "SECRETS=")
	r.Env["SECRETS"] = strings.Replace(secrets, "%d", t.TempDir(), 1) // as LoadCredential names a folder's files
	fillIn(t, r, read(t, root, "etc/gatewayd/gatewayd.yaml"), r.Env["SECRETS"])
	serves(t, r)
	must(t, r.Stop(patience))

	must(t, os.WriteFile(root+"/etc/gatewayd/gatewayd.yaml", []byte("edited"), 0o600))
	dpkg("--install", name+".deb")
	dpkg("--remove", "gatewayd")
	if config := read(t, root, "etc/gatewayd/gatewayd.yaml"); config != "edited" {
		t.Errorf("an upgrade and a removal left the configuration as %.40q", config)
	}

	local := t.TempDir()
	run(t, "tar", "-xzf", name+".tar.gz", "-C", local)
	serves(t, newRig(t, rig.Target{Path: local + "/bin/gatewayd"}, rig.Options{}))
	if unit := read(t, local, "lib/systemd/system/gatewayd.service"); !strings.Contains(unit, "ExecStart=/usr/local/bin/gatewayd ") {
		t.Errorf("the tarball's unit does not start its binary:\n%s", unit)
	}
}
