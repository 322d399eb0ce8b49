package shell

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// systemPaths are what ordinary programs need to read. The folders of processes in /proc are
// left out, since a command line there may hold a secret.
func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc",
		"/etc/resolv.conf", // often a link into /run
		"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/version", "/proc/filesystems",
		"/sys/devices/system/cpu", "/dev/zero", "/dev/random", "/dev/urandom",
	}
}

// systemSecrets are where a system keeps the daemon's credentials, and its own.
func systemSecrets() []string {
	return []string{
		"/etc/gatewayd", "/etc/default/gatewayd", "/etc/sysconfig/gatewayd", "/etc/systemd/system", "/etc/environment",
		"/etc/credstore", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-",
		"/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private",
	}
}

// readablePaths returns the paths that a command may read: the system's and the extra ones, without anything
// hidden.
func readablePaths(extra, hidden []string, workspace string) ([]string, error) {
	workspace = resolve(workspace)
	hidden = slices.Concat(hidden, systemSecrets())
	hidden = slices.DeleteFunc(hidden, func(path string) bool { return path == "" })
	for i, path := range hidden {
		hidden[i] = resolve(path)
		// A command could replace a link in the workspace, wherever it leads now.
		if within(hidden[i], workspace) || within(resolve(filepath.Dir(path)), workspace) {
			return nil, fmt.Errorf("the workspace contains %s, which commands must not reach; "+
				"the operator must give this agent another workspace", path)
		}
	}
	var paths []string
	for _, path := range slices.Concat(systemPaths(), extra) {
		paths = append(paths, coverExcept(resolve(path), hidden)...)
	}
	return paths, nil
}

// coverExcept returns paths that cover path without the hidden ones. Landlock can only grant a whole
// tree, so a folder with something hidden below it is replaced by its other entries.
func coverExcept(path string, hidden []string) []string {
	if slices.ContainsFunc(hidden, func(h string) bool { return within(path, h) }) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }) {
		return []string{path}
	}
	var paths []string
	entries, _ := os.ReadDir(path) // what cannot be listed is not granted
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 { // a link is judged by where it leads
			paths = append(paths, coverExcept(filepath.Join(path, entry.Name()), hidden)...)
		}
	}
	return paths
}

// resolve makes a path absolute and follows its links, as far as it exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// within reports whether path is folder, or lies below it.
func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
