package platforms

import "strings"

// OwnMention stands for a mention of the bot in a text that an adapter is translating.
// It is a noncharacter, which Unicode reserves for a program's internal use.
const OwnMention = "\uFDD0"

// maxShortReply is the length in bytes of a reply such as "stop" or "yes", after which a mention is only an address.
const maxShortReply = 8

// ResolveOwnMentions removes each [OwnMention] that only addresses the bot: at the start of the text, or beside a
// command or a short reply. Any other is part of a sentence, so it becomes the bot's name, marked as the reader's own.
func ResolveOwnMentions(text, name string) string {
	written := "@you"
	if name != "" {
		written = "@" + name + " (you)"
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, OwnMention)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if onlyAddresses(out.String(), after) {
			text = strings.TrimLeft(after, " ")
		} else {
			out.WriteString(written)
			text = after
		}
	}
}

// onlyAddresses reports whether a mention between two texts is no part of what they say.
func onlyAddresses(before, after string) bool {
	before = strings.TrimSpace(before)
	isCommand := strings.HasPrefix(before, "/") || strings.HasPrefix(before, "／")
	if strings.TrimSpace(after) == "" {
		return isCommand || len(before) <= maxShortReply
	}
	return before == "" || (isCommand && !strings.ContainsAny(before, " \n"))
}
