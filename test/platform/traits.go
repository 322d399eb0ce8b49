package platform

// Traits are the ways in which a platform differs from what the shared tests expect. The zero value has none.
type Traits struct {
	// NoTopics means that groups have no topics. NewTopic then returns "".
	NoTopics bool
	// OnlyMentions means that a group delivers only the messages that mention the bot.
	OnlyMentions bool
	// NoAck means that the platform neither waits for an acknowledgement nor keeps a message while the bot is away.
	NoAck bool
	// FixedCards means that a card cannot be overwritten at will, so a later state of it may be a new message.
	// A toast is a message too, and a card's text may be a message before its buttons.
	FixedCards bool
	// FixedPreviews means that a preview has no Stop button, cannot be removed, and ends with its socket.
	FixedPreviews bool
	// OwnTranscripts means that the platform transcribes voice notes itself.
	OwnTranscripts bool
	// NoDirectory means that the bot can look nobody up, and so knows only those who have written to it.
	NoDirectory bool
	// NoMentions means that the bot cannot mention people.
	NoMentions bool
	// NoGroupWelcome means that the bot is not told when it is added to a group.
	NoGroupWelcome bool
	// NoWelcome means that the bot is told neither of that nor when a person opens their chat with it.
	NoWelcome bool
	// Repeats means that a send of unknown outcome is sent again, with a note that says so.
	Repeats bool
}

// TraitsOf returns the traits that a platform declares with a Traits method.
func TraitsOf(p Platform) Traits {
	if declaring, ok := p.(interface{ Traits() Traits }); ok {
		return declaring.Traits()
	}
	return Traits{}
}
