package retention

import (
	"fmt"
	"time"
)

const day = 24 * time.Hour

// minMessages is the shortest period for messages. It is longer than any platform redelivers, and than an approval can wait.
const minMessages = 8 * day

// Config says how long each kind of data is kept. Zero keeps it for ever.
type Config struct {
	// Transcripts covers turns, every other copy of their text, and conversations that have been idle for as long.
	Transcripts time.Duration `mapstructure:"transcripts" default:"0s" min:"0s"`
	// Attachments covers the files that the gateway itself puts in workspaces.
	Attachments time.Duration `mapstructure:"attachments" default:"30d" min:"0s"`
	// Messages covers the inbox, by which duplicates are recognised, the bots' own messages, and replies that were given up.
	Messages time.Duration `mapstructure:"messages" default:"30d" min:"0s"`
	// Records covers the audit log, usage, reactions, ratings, strangers, and the profiles of people who no longer write.
	Records time.Duration `mapstructure:"records" default:"365d" min:"0s"`
}

// Validate refuses periods so short that they would delete data that work in progress still needs.
func (c Config) Validate(fault func(key, cause, fix string)) {
	atLeast := func(key string, period, minimum time.Duration, cause string) {
		if 0 < period && period < minimum {
			fault(key, cause, fmt.Sprintf("write at least %dd, or 0s to keep them for ever", minimum/day))
		}
	}
	atLeast("transcripts", c.Transcripts, day, "it is less than a day")
	atLeast("attachments", c.Attachments, day, "it is less than a day")
	atLeast("messages", c.Messages, minMessages, "a message that the platform delivers again could be answered twice")
	atLeast("records", c.Records, day, "it is less than a day")
}

// textPeriod returns how long a message's text is kept outside transcripts: the shorter of Transcripts and Messages, where zero is for ever.
func (c Config) textPeriod() time.Duration {
	if c.Transcripts == 0 || c.Messages == 0 {
		return max(c.Transcripts, c.Messages)
	}
	return min(c.Transcripts, c.Messages)
}
