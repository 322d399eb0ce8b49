package store

import (
	"database/sql"
	"errors"
	"strings"

	"gatewayd/internal/chat"
)

// SaveMemberGroups records the groups that give a role to a member who is in the directory.
// It outlasts their sessions, so that their schedules can be checked while they are away.
func (tx *Tx) SaveMemberGroups(member chat.UserID, groups []string) error {
	return tx.exec(`UPDATE people SET member_groups = $3 WHERE bot = $1 AND person = $2`, chat.Web, member, strings.Join(groups, "\n"))
}

// MemberGroups returns what [Tx.SaveMemberGroups] has recorded. Someone who is not in the directory has none.
// They are not known for a member who last signed in under a release that kept no groups.
func (q Queries) MemberGroups(member chat.UserID) (groups []string, known bool, err error) {
	stored, err := queryOne(q, scanValue[sql.NullString], `SELECT member_groups FROM people WHERE bot = $1 AND person = $2`, chat.Web, member)
	if errors.Is(err, ErrNotFound) {
		return nil, true, nil
	}
	if stored.String != "" {
		groups = strings.Split(stored.String, "\n")
	}
	return groups, stored.Valid, err
}
