package feishu

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	// Feishu ends a card's streaming after ten minutes, and may drop later updates without an error.
	// So a preview replaces its card at rolloverAge, and no answer is written to a card older than staleAge.
	rolloverAge = 8 * time.Minute
	staleAge    = 9*time.Minute + 30*time.Second

	// sequenceBlock is how many sequence numbers one commit reserves. A card has fewer frames than that in its lifetime.
	sequenceBlock = 10_000
)

var errNoCardID = errors.New("the answer names no card")

// liveCard is a CardKit entity that is, or may be, in a chat. It is stored.
type liveCard struct {
	ID     string       `json:"id"`
	To     chat.Address `json:"to"`
	Opened time.Time    `json:"opened"`
	// Message is empty until sending the card is known to have worked.
	Message chat.MessageID `json:"message,omitempty"`
	// Reserved is at least the highest sequence number that any process has used.
	Reserved int `json:"reserved"`
	// Removing marks a card whose removal may have begun.
	Removing bool `json:"retired,omitempty"`
}

func (card liveCard) stale() bool { return time.Since(card.Opened) > staleAge }

func (c *client) createCard(ctx context.Context, card string) (id string, err error) {
	body := &larkcardkit.CreateCardReqBody{Type: new("card_json"), Data: &card}
	req := larkcardkit.NewCreateCardReqBuilder().Body(body).Build()
	resp, err := larkcardkit.New(c.SDKConfig(api.OpCardCreate)).Card.Create(ctx, req)
	if err != nil || resp.Data == nil || resp.Data.CardId == nil {
		return "", cmp.Or(err, errNoCardID)
	}
	return *resp.Data.CardId, nil
}

// streamText sets the whole text of one element. It escapes mentions, because every later frame passes through here.
func (c *client) streamText(ctx context.Context, cardID, elementID string, sequence int, text string) error {
	body := &larkcardkit.ContentCardElementReqBody{Content: new(escapeMentions(text)), Sequence: &sequence}
	req := larkcardkit.NewContentCardElementReqBuilder().CardId(cardID).ElementId(elementID).Body(body).Build()
	_, err := larkcardkit.New(c.SDKConfig(api.OpCardStream)).CardElement.Content(ctx, req)
	return unlessApplied(api.OpCardStream, err)
}

// replaceCard replaces a card's whole content. It sends no uuid: a repeat does no harm, whereas a uuid used
// up by a refused call would make the next attempt look as if it had been applied.
func (c *client) replaceCard(ctx context.Context, cardID string, sequence int, card string) error {
	body := &larkcardkit.UpdateCardReqBody{Card: &larkcardkit.Card{Type: new("card_json"), Data: &card}, Sequence: &sequence}
	req := larkcardkit.NewUpdateCardReqBuilder().CardId(cardID).Body(body).Build()
	_, err := larkcardkit.New(c.SDKConfig(api.OpCardReplace)).Card.Update(ctx, req)
	return unlessApplied(api.OpCardReplace, err)
}

// unlessApplied returns err, or nil if err only says that an earlier attempt worked.
func unlessApplied(op api.Operation, err error) error {
	if err != nil && api.Classify(op, err).Remedy == api.AlreadyApplied {
		return nil
	}
	return err
}

// showCard sends a card to its chat, or finds the message that an earlier attempt made. The id
// is empty if there is such a message but Feishu no longer says which.
func (c *client) showCard(ctx context.Context, card liveCard) (chat.MessageID, error) {
	var content struct {
		Type string `json:"type"`
		Data struct {
			ID string `json:"card_id"`
		} `json:"data"`
	}
	content.Type = "card"
	content.Data.ID = card.ID
	m := outgoingMessage{key: partKey("card/"+card.ID, 0), to: card.To, messageType: larkim.MsgTypeInteractive, content: encode(content)}
	for {
		id, err := c.sendMessage(ctx, m)
		op := operationFor(m.to)
		if unlessApplied(op, err) == nil {
			return id, nil
		}
		to, changed := readdress(m.to, api.Classify(op, err).Remedy)
		if !changed {
			return "", err
		}
		m.to = to
	}
}

// removeCard recalls a card or, failing that, empties it. It returns an error only if trying again may help.
func (c *client) removeCard(ctx context.Context, card liveCard) error {
	empty := func() error { return c.replaceCard(ctx, card.ID, math.MaxInt32, emptyCard()) }
	if card.Message == "" {
		// Only sending the card again gives its message id. That may show it for the first time, so it is emptied first.
		emptyErr := empty()
		var err error
		card.Message, err = c.showCard(ctx, card)
		if card.Message == "" {
			return cmp.Or(api.IfTemporary(api.OpSend, err), api.IfTemporary(api.OpCardReplace, emptyErr))
		}
	}
	recallErr := c.recallMessage(ctx, card.Message)
	if recallErr == nil || api.Classify(api.OpRecall, recallErr).Remedy == api.DropTarget {
		return nil
	}
	emptyErr := empty()
	if emptyErr != nil || card.stale() {
		patchErr := c.patchMessage(ctx, card.Message, emptyCard())
		emptyErr = cmp.Or(api.IfTemporary(api.OpPatch, patchErr), emptyErr)
	}
	return cmp.Or(api.IfTemporary(api.OpRecall, recallErr), api.IfTemporary(api.OpCardReplace, emptyErr))
}
