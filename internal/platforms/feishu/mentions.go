package feishu

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gatewayd/internal/platforms"
)

const everyoneKey = "@_all"

var (
	// placeholder matches the token that stands for a mention in a received message, and the spaces after it.
	placeholder = regexp.MustCompile(`(?:@_user_\d+|@_all\b) *`)

	// mentionTag matches the start of an <at> tag, however it is spelt. If space follows the bracket, the
	// rest must look like a tag, so that prose such as "x < at most" does not match.
	mentionTag = regexp.MustCompile(strings.ReplaceAll(`(?i)<(at\b|␣+at(?:␣*>|␣+[\w-]+␣*=))`, "␣", `[\s\v\x{85}\p{Z}\p{Cf}]`))
)

// escapeMentions changes text so that it cannot notify anyone. It changes code blocks too,
// because Feishu may not find the same fences as package markdown does.
func escapeMentions(text string) string { return mentionTag.ReplaceAllString(text, "＜$1") }

// mention says whom a placeholder in a received message stands for.
type mention struct {
	Key  string  `json:"key"`
	ID   userIDs `json:"id"`
	Name string  `json:"name"`
}

// mentions are the mentions in one received message.
type mentions struct {
	list []mention
	self string // the bot's own open_id, if known
}

func (ms mentions) isSelf(m mention) bool { return ms.self != "" && m.ID.OpenID == ms.self }

func (ms mentions) includeSelf() bool { return slices.ContainsFunc(ms.list, ms.isSelf) }

// find looks a mention up by its placeholder or its open_id.
func (ms mentions) find(ref string) (mention, bool) {
	i := slices.IndexFunc(ms.list, func(m mention) bool { return m.Key == ref || m.ID.OpenID == ref })
	if i < 0 || ref == "" {
		return mention{}, false
	}
	return ms.list[i], true
}

// resolve turns placeholders into names, and removes those that only address the bot. A placeholder
// that the event does not list was typed by the sender, and stays as it is.
func (ms mentions) resolve(text string) string {
	var ownName string
	text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		key := strings.TrimRight(match, " ")
		spaces := match[len(key):]
		m, found := ms.find(key)
		switch {
		case key == everyoneKey:
			return "@all" + spaces
		case !found:
			return match
		case ms.isSelf(m):
			ownName = m.Name
			return platforms.OwnMention + spaces
		default:
			return "@" + cmp.Or(m.Name, "someone") + spaces
		}
	})
	return platforms.ResolveOwnMentions(text, ownName)
}
