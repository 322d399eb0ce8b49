package llm

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strconv"
	"strings"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/transcript"
)

const (
	shortIDLength = 9 // Mistral's rule
	maxNameLength = 64
)

var (
	safeID       = regexp.MustCompile(`^[\w-]{1,40}$`)
	shortID      = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	unsafeInName = regexp.MustCompile(`[^\w-]`)
)

// callIDs gives each call in a prompt an ID that is unique within that prompt.
type callIDs struct {
	short bool
	taken map[string]bool
}

// assign returns id if it is unused and the server will accept it, and otherwise an ID derived from it.
// allowAny keeps an ID with unusual characters, because Kimi reads meaning into the IDs that it wrote.
func (ids *callIDs) assign(id string, allowAny bool) string {
	accepted := (allowAny && id != "") || safeID.MatchString(id)
	if ids.short {
		accepted = shortID.MatchString(id)
	}
	for !accepted || ids.taken[id] {
		sum := sha256.Sum256([]byte(id + strconv.Itoa(len(ids.taken))))
		id = base32.StdEncoding.EncodeToString(sum[:])[:shortIDLength]
		accepted = true
	}
	ids.taken[id] = true
	return id
}

// safeName turns any tool name that a model once wrote into one that servers accept.
func safeName(name string) string {
	name = unsafeInName.ReplaceAllString(name, "_")
	return cmp.Or(name[:min(len(name), maxNameLength)], "unnamed")
}

// safeArguments returns "{}" for arguments that are not a JSON object. Servers would refuse every later
// request of a conversation that held them.
func safeArguments(arguments string) string {
	arguments = strings.ToValidUTF8(arguments, "\ufffd")
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !fastjson.Valid([]byte(arguments)) {
		return "{}"
	}
	return arguments
}

// withUniqueIDs invents an ID for each call of an answer that has none of its own.
func withUniqueIDs(calls []transcript.Call) []transcript.Call {
	taken := map[string]bool{"": true}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = "call_" + rand.Text()
		}
		taken[calls[i].ID] = true
	}
	return calls
}
