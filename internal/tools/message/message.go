// Package message holds the tool that passes a message from the person who asks to a colleague or a group.
package message

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/chat"
	"gatewayd/internal/tools"
)

// Name is the tool's name.
const Name = "send_message"

// maxText is the limit on a message, in characters.
const maxText = 4000

// ErrWhichGroup is wrapped by an error that offers a choice of the asker's groups, of which others may not know.
var ErrWhichGroup = errors.New("the group is not clear")

// Addressee is whom the model wants a message to go to. One of its fields is set.
type Addressee struct {
	Person string `json:"person,omitempty" jsonschema:"A colleague's id, if a note or a tool gave it, or else their full name."`
	Group  string `json:"group,omitempty" jsonschema:"Or the name or id of a group that the asker is in. For the present group: here."`
}

type arguments struct {
	Addressee
	Text string `json:"text" jsonschema:"The message, in Markdown. The asker's name is added to it."`
}

// Recipient is the one person or group that an [Addressee] stands for.
type Recipient struct {
	Address chat.Address
	// Label names the recipient, in plain text, so that the asker cannot take them for someone else.
	Label string
}

// Delivery is what is known of a message shortly after it was queued.
type Delivery int

// The states of a delivery.
const (
	Queued Delivery = iota
	Delivered
	Undeliverable
)

// Sender finds recipients and sends messages. Its errors are worded for the model.
type Sender interface {
	// Find returns the recipient, if there is exactly one and the asker may write to them.
	Find(ctx context.Context, scope tools.Scope, to Addressee) (Recipient, error)
	// Send queues a message. However often it is called with one key, it queues one.
	Send(ctx context.Context, call tools.Call, to Recipient, text string) (Delivery, error)
	// HasSent reports whether Send has queued the call's message.
	HasSent(ctx context.Context, call tools.Call) (bool, error)
}

// New returns the tool send_message.
func New(sender Sender) tools.Tool {
	t := tool{sender}
	return tools.New(tools.Spec{
		Name: Name,
		Description: "Send a message in the asker's name to a colleague or a group, when they ask you to tell someone something. " +
			"They confirm it on a card, so do not ask first. Never use it for your own answer.",
		Traits:        tools.Traits{Sends: true, Idempotent: true},
		Approval:      true,
		AskerApproves: true,
		Describe:      tools.DescribeWith(t.describe),
		Target:        target,
	}, t.run)
}

type tool struct{ sender Sender }

func target(raw json.RawMessage) string {
	var args arguments
	_ = json.Unmarshal(raw, &args) // a call with bad arguments sends nothing
	return strings.ToLower(strings.TrimSpace(args.Person + args.Group))
}

func (t tool) describe(ctx context.Context, call tools.Call, args arguments) (tools.Description, *tools.Result) {
	to, err := t.recipient(ctx, call.Scope, args)
	if err != nil {
		return tools.Description{}, new(notSent(err))
	}
	say := call.Scope.Language.Pick
	d := tools.Description{Title: say("Send this message in your name?", "以你的名义发送这条消息？")}
	d.Add(say("To", "收件人"), to.Label)
	d.Add(say("Message", "内容"), args.Text)
	return d, nil
}

func (t tool) run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	if call.Interrupted {
		sent, err := t.sender.HasSent(ctx, call)
		if err != nil {
			return tools.Failure("It is not known whether the message was sent: %v.", err)
		}
		if sent {
			return tools.Result{Text: "The message has been queued for delivery."}
		}
	}
	to, err := t.recipient(ctx, call.Scope, args)
	if err != nil {
		return notSent(err)
	}
	delivery, err := t.sender.Send(ctx, call, to, args.Text)
	switch {
	case err != nil:
		return notSent(err)
	case delivery == Undeliverable:
		return tools.Failure("Not delivered: the platform does not let the bot write to %s. They may have to write to the bot first.", to.Label)
	case delivery == Queued:
		return tools.Result{Text: fmt.Sprintf("Queued for %s. The platform has not taken it yet; it is retried, so do not send it again.", to.Label)}
	}
	return tools.Result{Text: fmt.Sprintf("Sent to %s.", to.Label)}
}

func notSent(err error) tools.Result {
	result := tools.Failure("Not sent: %v.", err)
	result.Personal = errors.Is(err, ErrWhichGroup)
	return result
}

// recipient checks a call's arguments, and finds whom they mean.
func (t tool) recipient(ctx context.Context, scope tools.Scope, args arguments) (Recipient, error) {
	to := Addressee{Person: strings.TrimPrefix(strings.TrimSpace(args.Person), "@"), Group: strings.TrimPrefix(strings.TrimSpace(args.Group), "#")}
	switch {
	case (to.Person == "") == (to.Group == ""):
		return Recipient{}, errors.New("give either person or group")
	case strings.TrimSpace(args.Text) == "":
		return Recipient{}, errors.New("the text is empty")
	case utf8.RuneCountInString(args.Text) > maxText:
		return Recipient{}, fmt.Errorf("the text is over %d characters", maxText)
	}
	return t.sender.Find(ctx, scope, to)
}
