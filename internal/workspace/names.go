package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"gatewayd/internal/chat"
)

// The names in this file are a storage format: transcripts refer to them, and they outlive an upgrade.

// The folders of a workspace in which the gateway itself saves files.
const (
	attachmentsFolder  = "attachments" // one subfolder for each attachment, and for each stateless turn's images
	longMessagesFolder = "long"        // messages that are too long for the model's window
	outputsFolder      = ".outputs"    // tool results that are too long to show
	mcpFolder          = ".mcp"        // files that MCP servers return
	tasksFolder        = "tasks"       // one subfolder for the files that go to or come from each task
	extractedFolder    = ".extracted"  // one subfolder for each document that has been decoded
)

const (
	statelessPrefix  = "visit-"
	draftPrefix      = ".draft-"
	maxNameBytes     = 120
	contentHashBytes = 8
)

// TempPrefix begins the name of a command's temporary folder, when that has to be inside the workspace.
const TempPrefix = ".tmp-"

var (
	attachmentPattern  = regexp.MustCompile(`^([0-9a-f]{12}|` + statelessPrefix + `[A-Z2-7]{26})$`)
	taskPattern        = regexp.MustCompile(`^[0-9a-f]{12}$`)
	contentNamePattern = regexp.MustCompile(`^[0-9a-f]{16}\.\w+$`)
	mcpNamePattern     = regexp.MustCompile(`^([0-9a-f]{16}\.\w+|\.[0-9a-f]{16}\.\w+\` + pictureCopySuffix + `)$`)
)

// generatedNames matches, in each of the gateway's folders, the names that the functions below generate.
// A shared workspace may hold other files in folders of the same names, and those are not the gateway's to remove.
var generatedNames = map[string]*regexp.Regexp{
	tasksFolder:        taskPattern,
	attachmentsFolder:  attachmentPattern,
	longMessagesFolder: contentNamePattern,
	outputsFolder:      contentNamePattern,
	mcpFolder:          mcpNamePattern,
	extractedFolder:    regexp.MustCompile(`^[0-9a-f]{16}$`),
}

// PrivateRoot returns the folder of a data directory that holds all private workspaces.
func PrivateRoot(dataDir string) string {
	return filepath.Join(dataDir, "workspaces")
}

// CachePath returns the folder of a data directory that holds what the daemon can make again, such as the compiled PDF engine.
func CachePath(dataDir string) string {
	return filepath.Join(dataDir, "cache")
}

// PrivatePath returns the workspace under root that a conversation has to itself.
// The folder is named by a hash, because a platform's ids are not safe in a path.
func PrivatePath(root string, key chat.ConversationKey) string {
	id := fmt.Appendf(nil, "%q %q %q", key.Chat, key.Thread, key.User)
	return filepath.Join(root, string(key.Bot), shortHash(id, 12))
}

// ListPrivate returns the paths of all workspaces under root, including those of stateless turns.
func ListPrivate(root string) []string {
	paths, _ := fs.Glob(os.DirFS(root), "*/*") // Glob fails only for a malformed pattern
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}

// NewStatelessID returns a unique name for the folders of one stateless turn.
func NewStatelessID() string {
	return statelessPrefix + rand.Text()
}

// StatelessPath returns the private workspace under root of the stateless turn with the given id.
func StatelessPath(root string, bot chat.BotID, id string) string {
	return filepath.Join(root, string(bot), id)
}

// StatelessImagesFolder returns the folder, within a workspace, for the images of the stateless turn with the given id.
func StatelessImagesFolder(id string) string {
	return path.Join(attachmentsFolder, id)
}

// TaskFolder returns the folder, within another workspace than the task's own, for the files of the task with this key.
func TaskFolder(task chat.ConversationKey) string {
	return path.Join(tasksFolder, shortHash([]byte(task.User), 6))
}

// HeldPath returns the hidden folder, in a task's private workspace, that keeps the files of a personal result until they are reported.
func HeldPath(root string, task chat.ConversationKey) string {
	return filepath.Join(PrivatePath(root, task), ".held")
}

// AttachmentName returns the name under which an attachment is saved, which is always the same for
// the same attachment. It keeps as much of the file's own name as is safe on every file system.
func AttachmentName(a chat.Attachment) string {
	name := strings.Trim(strings.Map(replaceUnsafe, a.Name), ". ")
	if len(name) > maxNameBytes {
		name = strings.ToValidUTF8(name[:maxNameBytes-20]+"…"+name[len(name)-16:], "")
	}
	if name == "" {
		name = string(a.Kind)
	}
	id := []byte(string(a.Message) + " " + a.Key)
	return path.Join(attachmentsFolder, shortHash(id, 6), name)
}

func replaceUnsafe(r rune) rune {
	if !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(`/\:*?"<>|`, r) {
		return '_'
	}
	return r
}

// LongMessageName returns the name under which a message that is too long for the model is saved.
func LongMessageName(text []byte) string {
	return contentName(longMessagesFolder, text, "txt")
}

// MCPFileName returns the name under which a file from an MCP server is saved. The extension has no dot.
func MCPFileName(content []byte, extension string) string {
	return contentName(mcpFolder, content, extension)
}

// contentName names a file by its content. Equal tool results then mention equal
// names and so stay equal, which lets the guardrail recognise a loop of them.
func contentName(folder string, content []byte, extension string) string {
	return path.Join(folder, shortHash(content, contentHashBytes)+"."+extension)
}

// shortHash returns the first size bytes of the SHA-256 of data, in hexadecimal.
func shortHash(data []byte, size int) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:size])
}
