package bots

import (
	"cmp"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// LanguageFor returns the language of the gateway's own words to a person outside their conversation, as on a card that
// is sent to them. If they have never written to the bot, it goes by fallback, which may be "".
func (b *Bot) LanguageFor(q store.Queries, person chat.UserID, fallback chat.Language) (chat.Language, error) {
	written, err := q.LanguageOf(b.Name, person)
	return b.Language(cmp.Or(written, fallback)), err
}
