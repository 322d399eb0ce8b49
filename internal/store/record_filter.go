package store

import (
	"encoding/json"
	"math"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// RecordFilter selects rows of the audit log, unanswered messages or undelivered replies. An empty field matches all.
type RecordFilter struct {
	Bots   chat.BotFilter
	Person chat.UserID
	Chat   chat.ChatID
	Tool   string
	// Since is the first moment that matches, and Until the first that no longer does.
	Since, Until time.Time
}

// period returns Since and Until as the bounds of a column of times.
func (f RecordFilter) period() (since, until int64) {
	if f.Until.IsZero() {
		return f.Since.UnixMilli(), math.MaxInt64
	}
	return f.Since.UnixMilli(), f.Until.UnixMilli()
}

// turnCallsTool is the SQL condition that the turn of the row t has the call that $4 asks for, whose value comes from [RecordFilter.callPattern].
const turnCallsTool = `($4 = '' OR (t.turn <> 0 AND EXISTS (SELECT 1 FROM entries e
	WHERE e.conversation = t.conversation AND e.id >= t.turn AND e.body LIKE $4 ESCAPE '!'
		AND e.id < coalesce((SELECT later.id FROM entries later
			WHERE later.conversation = t.conversation AND later.id > t.turn AND later.turn <> t.turn ORDER BY later.id LIMIT 1), 9223372036854775807))))`

// callPattern returns a LIKE pattern for a stored entry that calls the tool, or "" if the filter has no tool.
// Text that quotes such an entry does not match, since JSON escapes its quotation marks.
func (f RecordFilter) callPattern() string {
	if f.Tool == "" {
		return ""
	}
	name, _ := json.Marshal(f.Tool) // encoding a string cannot fail
	escaped := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(string(name))
	return `%"calls":[%"name":` + escaped + `,"arguments":%`
}
