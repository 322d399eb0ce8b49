//go:build unix

package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// serviceDirectory is the home and the working directory of the daemon's user, under the unit and in the image.
const serviceDirectory = "/var/lib/gatewayd"

// becomeOwnerOf makes a process that runs as root continue as the owner of the data directory, which is the
// daemon's user. Only root can read the secrets, but what a command then runs or writes must have that user's rights.
// It returns the user's name, or "" if it changed nothing.
func becomeOwnerOf(dataDir string) (name string, err error) {
	info, err := os.Stat(dataDir)
	if os.Geteuid() != 0 || err != nil {
		return "", nil
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Uid == 0 {
		return "", nil
	}
	owner := lookUpUser(int(stat.Uid), int(stat.Gid), dataDir)
	// Relative paths must mean what they do to the daemon. Only for the packaged service is it known where that starts.
	if owner.home == serviceDirectory && filepath.IsAbs(dataDir) {
		if err := os.Chdir(serviceDirectory); err != nil {
			return "", err
		}
	}
	if err := owner.become(); err != nil {
		return "", fmt.Errorf("cannot continue as %s, who owns data_dir: %w", owner.name, err)
	}
	return owner.name, nil
}

// A systemUser is a user of the operating system.
type systemUser struct {
	name, home string
	uid, gid   int
	groups     []int
}

// lookUpUser completes what is known of a folder's owner. In a container the system may know no such user.
func lookUpUser(uid, gid int, home string) systemUser {
	u := systemUser{name: strconv.Itoa(uid), home: home, uid: uid, gid: gid}
	known, err := user.LookupId(u.name)
	if err != nil {
		return u
	}
	u.name = known.Username
	u.home = known.HomeDir
	if primary, err := strconv.Atoi(known.Gid); err == nil {
		u.gid = primary
	}
	groups, _ := known.GroupIds() // without them the user has fewer rights, never more
	for _, group := range groups {
		if id, err := strconv.Atoi(group); err == nil {
			u.groups = append(u.groups, id)
		}
	}
	return u
}

func (u systemUser) become() error {
	for name, value := range map[string]string{"HOME": u.home, "USER": u.name, "LOGNAME": u.name} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if err := syscall.Setgroups(u.groups); err != nil {
		return err
	}
	if err := syscall.Setgid(u.gid); err != nil {
		return err
	}
	return syscall.Setuid(u.uid)
}
