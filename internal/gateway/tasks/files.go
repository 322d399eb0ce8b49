package tasks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

const (
	// maxFiles and maxFileBytes bound what is copied to a task, and what is copied back.
	maxFiles     = 50
	maxFileBytes = 512 << 20
	// maxListed bounds the files and folders that are looked at to find those.
	maxListed = 5000
	// wholeResultName is the name, in a task's folder, of an answer that is too long to show.
	wholeResultName = "whole-result.md"
)

var (
	errTooMany  = fmt.Errorf("at most %d files are copied", maxFiles)
	errTooLarge = fmt.Errorf("at most %d MB are copied", maxFileBytes>>20)
)

// givenFiles are the files that a task starts with, by their names in its workspace.
type givenFiles struct {
	names []string
	// copies are those that were made for the task. There are none if it works in its parent's shared workspace.
	copies []string
}

// giveFiles gives a task the files that its goal lists, and those whose path its text mentions.
func giveFiles(ctx context.Context, bot *bots.Bot, parent tools.Scope, task chat.ConversationKey, goal tools.Goal) (givenFiles, error) {
	from, err := workspace.OpenExisting(parent.Workspace)
	if errors.Is(err, fs.ErrNotExist) && len(goal.Files) == 0 {
		return givenFiles{}, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return givenFiles{}, fmt.Errorf("%s: %w", goal.Files[0], fs.ErrNotExist)
	}
	if err != nil {
		return givenFiles{}, err
	}
	defer from.Close()
	from = parent.Restrict(ctx, from)

	names, err := namesToGive(from, goal)
	if err != nil || bot.Workspace(task) == parent.Workspace {
		return givenFiles{names: names}, err
	}
	folder := workspace.TaskFolder(task)
	if hasOwnWorkspace(bot, task) {
		folder = ""
	}
	copies, err := copyFiles(bot.Disk, from, names, bot.Workspace(task), folder)
	return givenFiles{names: copies, copies: copies}, err
}

func namesToGive(dir workspace.Dir, goal tools.Goal) ([]string, error) {
	names := mentionedIn(goal.Goal+"\n"+goal.Context, listFiles(dir))
	for _, listed := range goal.Files {
		name, err := dir.LocalName(listed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", listed, err)
		}
		file, _, err := dir.OpenRegular(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", listed, err)
		}
		file.Close()
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// returnFiles copies a task's files into its folder in the workspace at toPath, and returns the names of the copies, even
// if it fails. From a private workspace it takes all that are new or changed, and from a shared one those that the answer mentions.
func returnFiles(bot *bots.Bot, scope tools.Scope, task chat.ConversationKey, parentPath, toPath, answer string) ([]string, error) {
	if scope.Workspace == parentPath {
		return nil, nil
	}
	from, err := workspace.OpenExisting(scope.Workspace)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer from.Close()
	from = scope.Restrict(context.Background(), from)

	all := withoutUnchanged(from, listFiles(from), parentPath)
	names := mentionedIn(answer, all)
	if hasOwnWorkspace(bot, task) { // the mentioned files stay first, in case there are too many
		others := slices.DeleteFunc(all, func(name string) bool { return slices.Contains(names, name) })
		names = append(names, others...)
	}
	return copyFiles(bot.Disk, from, names, toPath, workspace.TaskFolder(task))
}

// CollectHeldFiles copies the files that a delegation's tasks have held back into the workspace of the turn that gets their results.
// A file that cannot be copied is only logged: the turn finds it missing, and can say so.
func CollectHeldFiles(q store.Queries, bot *bots.Bot, d store.Delegation, to chat.ConversationKey) error {
	tasks, err := q.Tasks(d.ID)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		c, err := q.Conversation(task.ID)
		if err != nil {
			return err
		}
		if err := copyAll(bot.Disk, workspace.HeldPath(bot.Workspaces, c.Key), bot.Workspace(to)); err != nil {
			bot.Log.Warn("cannot copy the files of a task", zap.Int64("conversation", task.ID), zap.Error(err))
		}
	}
	return nil
}

func copyAll(disk *workspace.Disk, fromPath, toPath string) error {
	from, err := workspace.OpenExisting(fromPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer from.Close()
	for names := range slices.Chunk(listFiles(from), maxFiles) {
		if _, err := copyFiles(disk, from, names, toPath, ""); err != nil {
			return err
		}
	}
	return nil
}

func hasOwnWorkspace(bot *bots.Bot, key chat.ConversationKey) bool {
	return bot.Workspace(key) == workspace.PrivatePath(bot.Workspaces, key)
}

// listFiles lists the regular files that are not hidden, those nearest to the top first. It leaves out a folder that cannot be read.
func listFiles(dir workspace.Dir) (names []string) {
	listed := 0
	for folders := []string{"."}; len(folders) > 0 && listed < maxListed; folders = folders[1:] {
		entries, _ := dir.ReadDir(folders[0])
		listed += len(entries)
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir():
				folders = append(folders, name)
			case entry.Type().IsRegular():
				names = append(names, name)
			}
		}
	}
	return names
}

// mentionedIn returns the names that text holds. A name with no dot or slash could be any word, and does not count.
func mentionedIn(text string, names []string) (mentioned []string) {
	for _, name := range names {
		if strings.ContainsAny(name, "./") && holdsName(text, name) {
			mentioned = append(mentioned, name)
		}
	}
	return mentioned
}

// holdsName reports whether text has a name other than as part of a longer one, as data.md has a.md.
// Only ASCII makes a name longer, because Chinese puts no space around one.
func holdsName(text, name string) bool {
	for {
		before, after, found := strings.Cut(text, name)
		if !found {
			return false
		}
		before = strings.TrimRight(before, "-_")
		continuesLeft := before != "" && isASCIILetterOrDigit(before[len(before)-1])
		continuesRight := after != "" && isASCIILetterOrDigit(after[0])
		if !continuesLeft && !continuesRight {
			return true
		}
		text = after
	}
}

func isASCIILetterOrDigit(c byte) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || ('0' <= c && c <= '9')
}

// withoutUnchanged leaves out the files that are still as they were copied from the workspace at originalsPath.
func withoutUnchanged(dir workspace.Dir, names []string, originalsPath string) []string {
	originals, err := workspace.OpenExisting(originalsPath)
	if err != nil {
		return names
	}
	defer originals.Close()
	return slices.DeleteFunc(names, func(name string) bool {
		original, err := originals.Stat(name)
		if err != nil {
			return false
		}
		current, err := dir.Stat(name)
		return err == nil && current.Size() == original.Size() && current.ModTime().Equal(original.ModTime())
	})
}

// copyFiles copies files into a folder of the workspace at toPath, each with the time of its last change.
// It returns the names of the copies that it has made, even if it fails.
func copyFiles(disk *workspace.Disk, from workspace.Dir, names []string, toPath, folder string) (copies []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	to, err := disk.Open(toPath)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	room := int64(maxFileBytes)
	for _, name := range names {
		if len(copies) == maxFiles {
			return copies, errTooMany
		}
		copyName := path.Join(folder, name)
		size, err := copyFile(from, name, to, copyName, room)
		if err != nil {
			return copies, fmt.Errorf("%s: %w", name, err)
		}
		room -= size
		copies = append(copies, copyName)
	}
	return copies, nil
}

func copyFile(from workspace.Dir, name string, to workspace.Dir, copyName string, room int64) (size int64, err error) {
	file, info, err := from.OpenRegular(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if info.Size() > room {
		return 0, errTooLarge
	}
	err = to.ReplaceFunc(copyName, func(w io.Writer) error {
		_, err := io.CopyN(w, file, info.Size())
		return err
	})
	if err != nil {
		return 0, err
	}
	return info.Size(), to.Chtimes(copyName, time.Time{}, info.ModTime())
}
