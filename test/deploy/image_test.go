//go:build linux

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// buildah is the start of a command line for a store of images that belongs to one test.
type buildah []string

func (b buildah) run(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, b[0], append(b[1:len(b):len(b)], args...)...)
}

// standIn makes an image of busybox and this machine's CA roots and time zones, and returns
// the arguments that lend it this machine's Go and caches. Nothing is downloaded.
func (b buildah) standIn(t *testing.T, image string) (lend []string) {
	c := b.run(t, "from", "scratch")
	b.run(t, "copy", c, needs.Program(t, "busybox"), "/bin/busybox")
	b.run(t, "run", "--isolation=chroot", c, "--", "/bin/busybox", "--install", "-s", "/bin")
	for _, file := range []string{"/etc/ssl/certs/ca-certificates.crt", "/usr/share/zoneinfo/Asia/Shanghai"} {
		b.run(t, "copy", c, file, file)
	}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		b.run(t, "config", "--env", name+"=/"+name, c) // not at their usual places, which the Dockerfile's empty caches cover
		lend = append(lend, "--volume", run(t, "go", "env", name)+":/"+name)
	}
	b.run(t, "config", "--env", "PATH=/bin:/GOROOT/bin", "--env", "GOPROXY=off", "--env", "GOTMPDIR=/", c)
	b.run(t, "commit", "--rm", c, image)
	return lend
}

func TestImageServesAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	images := t.TempDir()
	b := buildah{"env", "TMPDIR=" + images, needs.Program(t, "buildah"), "--root", images, "--runroot", t.TempDir(), "--storage-driver", "vfs"}
	lend := b.standIn(t, "localhost/go")
	b.run(t, append([]string{"build", "--isolation=chroot", "--pull-never", "--format=docker", "--tag=localhost/gatewayd",
		"--build-arg=BUILD_IMAGE=localhost/go", "--build-arg=RUNTIME_IMAGE=scratch", "--build-arg=VERSION=v9.9"}, append(lend, source)...)...)
	var image struct {
		Docker struct {
			Config struct {
				Entrypoint, Cmd []string
				Healthcheck     struct{ Test []string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(b.run(t, "inspect", "--type=image", "localhost/gatewayd")), &image))
	config, c := image.Docker.Config, b.run(t, "from", "--pull-never", "localhost/gatewayd")
	files := b.run(t, "mount", c)
	read(t, files, "etc/ssl/certs/ca-certificates.crt")
	read(t, files, "usr/share/zoneinfo/Asia/Shanghai")
	expectNotices(t, files+"/usr")

	launcher := script(t, fmt.Sprintf(`exec %s run --isolation=chroot --env GATEWAYD_HTTP_LISTEN=127.0.0.1:$RIG_HTTP_PORT \
		--env FEISHU_APP_ID=$RIG_APP_ID --env FEISHU_APP_SECRET=$RIG_APP_SECRET --env FEISHU_DOMAIN=$RIG_FEISHU_URL \
		--env FEISHU_ALLOW_ALL_USERS=true --env OPENAI_BASE_URL=$RIG_MODEL_URL --env OPENAI_MODEL=any %s -- %s`,
		strings.Join(b, " "), c, strings.Join(append(config.Entrypoint, config.Cmd...), " ")))
	r := newRig(t, rig.Target{Kind: rig.Launcher, Path: launcher}, rig.Options{})
	serves(t, r)
	if len(r.LogLines(`"version":"v9.9"`)) == 0 {
		t.Errorf("the version is not in the log:\n%s", r.LogTail())
	}
	check := append([]string{"run", "--isolation=chroot", "--env", "GATEWAYD_HTTP_LISTEN=" + r.HTTPAddr, c, "--"}, config.Healthcheck.Test[1:]...)
	if verdict := b.run(t, check...); verdict != "ok" {
		t.Errorf("the health check says %q", verdict)
	}
	if owner := run(t, "find", images, "-name", "gatewayd.db", "-printf", "%U"); owner != "65532" {
		t.Errorf("the database belongs to the user %q", owner)
	}

	inContainer := strings.Join(b, " ") + " run --isolation=chroot --env OPENAI_BASE_URL=" + r.Model.URL + " --env OPENAI_MODEL=any " + c + " -- gatewayd "
	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	run(t, "sh", "-c", inContainer+"backup - >"+archive)
	r.Kill()
	if report := run(t, "sh", "-c", inContainer+"restore --replace - <"+archive); !strings.Contains(report, "The earlier data is in /var/lib/gatewayd/") {
		t.Errorf("the restore says %q", report)
	}
}

func TestKubernetesConfigurationServes(t *testing.T) {
	t.Parallel()
	manifest, err := os.Open(source + "/deploy/kubernetes/gatewayd.yaml")
	must(t, err)
	defer manifest.Close()
	var configMap struct{ Data map[string]string }
	must(t, yaml.NewDecoder(manifest).Decode(&configMap))
	r := newRig(t, gatewayd, rig.Options{})
	fillIn(t, r, configMap.Data["gatewayd.yaml"], filepath.Dir(r.ConfigFile)+"/secrets/")
	serves(t, r)
}
