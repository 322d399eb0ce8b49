//go:build vm

// Package vm installs the .deb under a live systemd, in a virtual machine that has no network.
//
// The same test binary runs on both sides. On the host, TestVM builds the packages and a disk, boots it, and reads
// the guest's verdict from its serial port. In the guest, TestGuest plays Feishu, the model and the operator.
package vm

import (
	"bufio"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/needs"
)

const (
	source = "../.."
	// releasedCommit is the release from which the guest upgrades.
	releasedCommit = "a2d8788"
	// guestFiles is where the guest finds the two packages and this test.
	guestFiles = "/opt/vm"
	passMark   = "THE GUEST'S TESTS PASSED"
)

var (
	suite  = flag.String("suite", "bookworm", "the Debian release of the guest")
	mirror = flag.String("mirror", "", "the Debian mirror; by default debootstrap's own")
	cache  = flag.String("cache", source+"/bin/vm", "a folder that keeps the guest's base system and the released package between runs")
)

// guestUnit runs the guest's tests once the machine has booted, and then turns it off.
const guestUnit = `[Unit]
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
Type=oneshot
ExecStart=` + guestFiles + `/vm.test -test.v -test.run TestGuest -test.timeout 30m -guest
ExecStart=/bin/echo "` + passMark + `"
ExecStopPost=/bin/sleep 2
StandardOutput=append:/dev/ttyS1
StandardError=inherit
`

func TestVM(t *testing.T) {
	needs.Root(t)
	dir, err := filepath.Abs(*cache)
	must(t, err)
	must(t, os.MkdirAll(dir, 0o755))
	work := t.TempDir()
	root := filepath.Join(work, "root")
	run(t, "cp", "-a", baseSystem(t, dir), root)
	must(t, os.MkdirAll(root+guestFiles, 0o755))
	run(t, "cp", releasedPackage(t, dir), root+guestFiles+"/released.deb")
	run(t, "cp", buildPackage(t, source, "v2.0.0"), root+guestFiles+"/current.deb")
	self, err := os.Executable()
	must(t, err)
	run(t, "cp", self, root+guestFiles+"/vm.test")
	must(t, os.WriteFile(root+"/etc/systemd/system/vm-test.service", []byte(guestUnit), 0o644))

	disk := filepath.Join(work, "disk")
	run(t, "mke2fs", "-q", "-t", "ext4", "-d", root, disk, "3G")
	if !boot(t, root, disk) {
		console, _ := os.ReadFile(disk + ".console")
		t.Fatalf("the guest's tests did not pass; its console ends:\n%s", console[max(0, len(console)-4000):])
	}
}

// baseSystem returns a folder with a small Debian that can boot.
func baseSystem(t *testing.T, cache string) string {
	dir := filepath.Join(cache, *suite)
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	t.Log("installing Debian", *suite)
	draft := dir + ".draft"
	must(t, os.RemoveAll(draft))
	const packages = "systemd,systemd-sysv,udev,linux-image-cloud-amd64,ca-certificates,procps,tzdata,make"
	args := []string{"--arch=amd64", "--variant=minbase", "--include=" + packages, *suite, draft}
	if *mirror != "" {
		args = append(args, *mirror)
	}
	run(t, "debootstrap", args...)
	must(t, os.RemoveAll(draft+"/var/cache/apt/archives"))
	must(t, os.Rename(draft, dir))
	return dir
}

// releasedPackage returns the .deb that the released commit builds.
func releasedPackage(t *testing.T, cache string) string {
	deb := filepath.Join(cache, releasedCommit+".deb")
	if _, err := os.Stat(deb); err == nil {
		return deb
	}
	tree, archive := t.TempDir(), filepath.Join(t.TempDir(), "source.tar")
	run(t, "git", "-C", source, "archive", "--output", archive, releasedCommit)
	run(t, "tar", "-xf", archive, "-C", tree)
	run(t, "cp", buildPackage(t, tree, "v1.0.0"), deb)
	return deb
}

func buildPackage(t *testing.T, tree, version string) string {
	t.Log("building the package", version)
	run(t, "make", "-C", tree, "package", "ARCHES=amd64", "VERSION="+version)
	deb := filepath.Join(t.TempDir(), "gatewayd.deb")
	built := filepath.Join(tree, "dist", "gatewayd_"+version[1:]+"_amd64")
	run(t, "mv", built+".deb", deb)
	must(t, os.Remove(built+".tar.gz"))
	return deb
}

// boot runs the guest until it turns itself off, logs what its tests print, and reports whether they passed.
func boot(t *testing.T, root, disk string) (passed bool) {
	qemu := exec.CommandContext(t.Context(), needs.Program(t, "qemu-system-x86_64"),
		"-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "2G", "-nic", "none", "-display", "none", "-no-reboot",
		"-kernel", root+"/vmlinuz", "-initrd", root+"/initrd.img",
		"-append", "root=/dev/vda rw console=ttyS0 panic=-1 systemd.wants=vm-test.service",
		"-drive", "file="+disk+",format=raw,if=virtio,cache=unsafe",
		"-serial", "file:"+disk+".console", "-serial", "stdio")
	qemu.Stderr = t.Output()
	output, err := qemu.StdoutPipe()
	must(t, err)
	must(t, qemu.Start())
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		_, _ = io.WriteString(t.Output(), "guest: "+lines.Text()+"\n")
		passed = passed || strings.Contains(lines.Text(), passMark)
	}
	must(t, qemu.Wait())
	return passed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a program that must succeed, and returns its output.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}
