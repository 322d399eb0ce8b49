package dingtalk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// Send makes one attempt to send a part. With pacing, it first waits for the rate limit, holding no worker.
func (a *Adapter) Send(ctx context.Context, p chat.Part) (chat.MessageID, error) {
	f, err := platforms.DecodeOptional[partFormat](p.Platform)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: fmt.Errorf("decode a stored part: %w", err)}
	}
	if err := checkUpload(p.File); err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	id, err := a.attempt(ctx, p, f)
	if err == nil {
		return id, nil
	}
	if busy, ok := errors.AsType[*chat.BusyError](err); ok {
		return "", &chat.SendError{Reason: chat.RateLimited, Err: busy}
	}
	d := classify(err)
	onlyCardsRefused := f.Finish != nil && d.remedy == grantPermission
	if !onlyCardsRefused && !errors.Is(ctx.Err(), context.Canceled) {
		a.health.sendFailed(d, err)
	}
	if f.Finish != nil && isFinalForCard(d) {
		d = diagnosis{reason: chat.Rejected} // the answer can still go as a message
	}
	if p.File != nil && isLastingRefusal(err) && a.latestHandle(targetOf(p.To)) != "" {
		d = diagnosis{reason: chat.Rejected} // the person is then told, and the chat's later answers do not wait for the file
	}
	failure := &chat.SendError{Reason: d.reason, RetryAfter: d.retryAfter, Err: err}
	if d.reason == chat.Rejected {
		failure.Replacements = fallbackParts(p, f, d.remedy)
	}
	return "", failure
}

func (a *Adapter) attempt(ctx context.Context, p chat.Part, f partFormat) (chat.MessageID, error) {
	switch {
	case f.Unreact != nil:
		a.removeReaction(ctx, *f.Unreact)
		return "", nil
	case f.Finish != nil && p.Text == "":
		return "", a.removeCard(ctx, targetOf(p.To), *f.Finish)
	case f.Finish != nil:
		return cmp.Or(chat.MessageID(f.Finish.Message), ownID(p.Key)), a.finishCard(ctx, f.Finish.Card, p.Text, thumbsFooter(p))
	case p.File != nil:
		return a.sendFile(ctx, targetOf(p.To), p.File, f.File)
	}
	var m message
	if f.Card != nil {
		m = cardMessage(*f.Card, f.CardID)
	} else {
		m = textMessage(p.Text)
		m.Text += thumbsFooter(p)
	}
	if p.Uncertain { // DingTalk has no idempotency key, and a bot cannot read a chat to see what arrived
		m.Text += "\n\n" + platforms.RepeatNote(f.Language)
	}
	id, err := a.sendMessage(ctx, p.To, m)
	if id == "" || p.Thumbs != "" { // a press of a thumb reports this id
		id = ownID(p.Key)
	}
	return cmp.Or(f.CardID, id), err
}

// sendMessage sends Markdown, and returns its id if DingTalk gives one. It prefers
// the reply handle, which needs no permission and spends none of the quota of API calls.
func (a *Adapter) sendMessage(ctx context.Context, to chat.Address, m message) (chat.MessageID, error) {
	target := targetOf(to)
	if err := a.client.awaitChat(ctx, target); err != nil {
		return "", err
	}
	if handle := a.handles.Find(to); handle != "" {
		err := a.client.reply(ctx, handle, m)
		if err == nil {
			a.health.sentByHandle()
			return "", nil
		}
		d := classify(err)
		contentRefused := d.remedy == sendSmaller || d.reason == chat.Filtered
		if contentRefused || !target.hasAPIRoute() {
			return "", err
		}
		a.handles.Forget(to)
		if d.reason == chat.Ambiguous || d.reason == chat.RateLimited {
			return "", err
		}
		// Nothing was shown, as when the handle has expired, so the API is part of the same attempt.
	}
	id, err := a.sendByAPI(ctx, target, "sampleMarkdown", m)
	if err == nil {
		return id, nil
	}
	return "", a.sendByLatestHandle(ctx, target, m, err)
}

// sendByLatestHandle takes a message that the API has refused, and sends it by the reply handle of the chat's latest message.
// It returns refusal if the chat has no handle, or if the refusal is not a lasting one.
func (a *Adapter) sendByLatestHandle(ctx context.Context, to target, m message, refusal error) error {
	handle := a.latestHandle(to)
	if handle == "" || !isLastingRefusal(refusal) {
		return refusal
	}
	a.health.sendFailed(classify(refusal), refusal)
	err := a.client.reply(ctx, handle, m)
	if err == nil {
		a.health.sentByHandle()
		return nil
	}
	if d := classify(err); d.remedy == sendOtherForm { // the handle has expired, so the API's refusal decides what happens next
		return refusal
	}
	return err
}

// latestHandle returns the reply handle of a chat's latest message, or "".
func (a *Adapter) latestHandle(of target) string {
	address, _ := a.latest.Get(of)
	return a.handles.Find(address)
}

// isLastingRefusal reports whether err means that the API will go on refusing messages to a chat that a reply handle may still reach.
func isLastingRefusal(err error) bool {
	d := classify(err)
	return errors.Is(err, errNoRoute) || d.reason == chat.QuotaSpent || d.needsOperator()
}

// awaitChat waits until a group's own rate limit allows another message.
func (c *client) awaitChat(ctx context.Context, to target) error {
	if to.group == "" {
		return nil
	}
	if err := c.groupPace.WaitInChat(ctx, to.group); err != nil {
		return &pacedError{err}
	}
	return nil
}

// reply sends a message by a reply handle.
func (c *client) reply(ctx context.Context, handle string, m message) error {
	body := jsonBody(struct {
		Type     string  `json:"msgtype"`
		Markdown message `json:"markdown"`
	}{"markdown", m})
	return c.do(ctx, request{op: opReply, method: http.MethodPost, url: handle, body: body, read: readInto(nil)})
}

func (a *Adapter) sendByAPI(ctx context.Context, to target, template string, parameters any) (chat.MessageID, error) {
	id, err := a.client.send(ctx, to, template, parameters)
	if err == nil {
		a.health.sentByAPI()
	}
	return id, err
}

// send sends a message by the API, as one of DingTalk's templates with its parameters.
func (c *client) send(ctx context.Context, to target, template string, parameters any) (chat.MessageID, error) {
	if !to.hasAPIRoute() {
		return "", errNoRoute
	}
	body := struct {
		RobotCode  string        `json:"robotCode"`
		Group      string        `json:"openConversationId,omitempty"`
		People     []chat.UserID `json:"userIds,omitempty"`
		Template   string        `json:"msgKey"`
		Parameters string        `json:"msgParam"`
	}{RobotCode: c.config.ClientID, Group: to.group, Template: template, Parameters: string(platforms.MustJSON(parameters))}
	path := "/v1.0/robot/groupMessages/send"
	if to.group == "" {
		path = "/v1.0/robot/oToMessages/batchSend"
		body.People = []chat.UserID{to.person}
	}
	var answer struct {
		ProcessQueryKey           chat.MessageID
		InvalidStaffIDList        []string
		FlowControlledStaffIDList []string
	}
	err := c.callAPI(ctx, opSend, http.MethodPost, path, body, &answer)
	switch {
	case err != nil:
		return "", err
	case len(answer.InvalidStaffIDList) > 0:
		return "", &apiError{code: "staffId.notExisted", message: "the person is not in the company, or cannot see the app"}
	case len(answer.FlowControlledStaffIDList) > 0:
		return "", &apiError{code: "send.too.fast", message: "the person has been sent too many messages"}
	case answer.ProcessQueryKey == "":
		return "", errNotDingTalkResponse
	}
	return answer.ProcessQueryKey, nil
}
