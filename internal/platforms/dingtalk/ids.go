package dingtalk

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"gatewayd/internal/chat"
)

const (
	// directPrefix and a person's id make the id of their direct chat. DingTalk's own id
	// for that chat is not used, because no call can send to it.
	directPrefix = "direct:"
	// externalPrefix and DingTalk's opaque id make the id of a person who has no user id in the bot's company.
	externalPrefix = "external:"
)

// target is where a message goes: a group, or else one person.
type target struct {
	group  string
	person chat.UserID
}

func targetOf(to chat.Address) target {
	if to.Chat == "" {
		return target{person: to.User}
	}
	if person, direct := strings.CutPrefix(string(to.Chat), directPrefix); direct {
		return target{person: chat.UserID(person)}
	}
	return target{group: string(to.Chat)}
}

// hasAPIRoute reports whether the API can reach the target. Otherwise only a reply handle can.
func (t target) hasAPIRoute() bool { return t.group != "" || !isExternal(t.person) }

// externalID returns the id of a person of whom only DingTalk's opaque id is known.
func externalID(opaque string) chat.UserID { return chat.UserID(externalPrefix + opaque) }

func isExternal(person chat.UserID) bool { return strings.HasPrefix(string(person), externalPrefix) }

// ownID returns the id of the message that shows a part, where DingTalk gives none or the id must be known before the send.
func ownID(partKey string) chat.MessageID {
	sum := sha256.Sum256([]byte(partKey))
	return chat.MessageID(hex.EncodeToString(sum[:8]))
}
