package feishu

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

// usersByID maps each id that has been issued to its person's name. It is shared
// by all servers, since a test writes ids into a config before its server exists.
var usersByID sync.Map

// OpenID returns the open_id of the person with this name. As on Feishu, it tells nothing about the name.
func OpenID(user string) string { return issueID("ou_", user) }

func issueID(prefix, user string) string {
	id := hashedID(prefix, user)
	usersByID.Store(id, user)
	return id
}

func hashedID(prefix, name string) string {
	sum := sha256.Sum256([]byte(prefix + name))
	return prefix + hex.EncodeToString(sum[:16])
}

// userWithID returns the name of the person who has an id, and whether anyone has it.
func userWithID(id string) (string, bool) {
	user, found := usersByID.Load(id)
	if !found {
		return "", false
	}
	return user.(string), true
}

// UserOf returns the name of the person who has an id, or the id itself if it is a bot's or nobody's.
func UserOf(id string) string {
	if user, found := userWithID(id); found {
		return user
	}
	return id
}

// userIDs returns all three ids of the person or bot that has an open_id.
func userIDs(openID string) object {
	user := UserOf(openID)
	return object{"open_id": openID, "union_id": issueID("on_", user), "user_id": issueID("", user)}
}
