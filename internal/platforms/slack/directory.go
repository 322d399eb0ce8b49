package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	directoryTTL = time.Hour
	// maxMentionLookups limits the names looked up for one message. Further mentions keep their ids.
	maxMentionLookups = 20
)

// directory looks up and caches what events leave out: names, and each person's direct chat.
type directory struct {
	client *client
	known  *platforms.Cache[string, string]
}

func (d *directory) lookUp(ctx context.Context, op operation, id string, request func(context.Context) (string, error)) (string, error) {
	if value, ok := d.known.Get(string(op) + id); ok {
		return value, nil
	}
	value, err := callForResult(ctx, d.client, op, request)
	if err == nil && value != "" {
		d.known.Put(string(op)+id, value)
	}
	return value, err
}

func (d *directory) userName(ctx context.Context, id string) (string, error) {
	return d.lookUp(ctx, opUserInfo, id, func(ctx context.Context) (string, error) {
		user, err := d.client.api.GetUserInfoContext(ctx, id)
		if err != nil {
			return "", err
		}
		return cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.Name), nil
	})
}

func (d *directory) chatName(ctx context.Context, id string) (string, error) {
	return d.lookUp(ctx, opChatInfo, id, func(ctx context.Context) (string, error) {
		channel, err := d.client.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: id})
		if err != nil {
			return "", err
		}
		return channel.Name, nil
	})
}

// nameUnlessRefused turns a refusal that another try would not cure, as for a channel that is gone, into an empty name.
func nameUnlessRefused(name string, err error) (string, error) {
	refusal, _ := errors.AsType[slackapi.SlackErrorResponse](err)
	if slices.Contains([]string{"user_not_found", "user_not_visible", "channel_not_found", "missing_scope"}, refusal.Err) {
		return "", nil
	}
	return name, err
}

// location is a channel's top level, or one of its threads.
type location struct {
	Channel string `json:"channel,omitempty"`
	Thread  string `json:"thread,omitempty"`
}

// locationOf converts an address. If the address has no chat, it opens the direct chat with the person.
func (d *directory) locationOf(ctx context.Context, to chat.Address) (location, error) {
	if to.Chat != "" {
		return location{Channel: string(to.Chat), Thread: string(to.Thread)}, nil
	}
	channel, err := d.lookUp(ctx, opOpenDirect, string(to.User), func(ctx context.Context) (string, error) {
		params := &slackapi.OpenConversationParameters{Users: []string{string(to.User)}}
		channel, _, _, err := d.client.api.OpenConversationContext(ctx, params)
		if err != nil || channel == nil {
			return "", &unsentError{cmp.Or(err, errNotSlackResponse)}
		}
		return channel.ID, nil
	})
	return location{Channel: channel}, err
}

// NameOf implements [chat.Namer].
func (a *Adapter) NameOf(ctx context.Context, person chat.UserID) (string, error) {
	return nameUnlessRefused(a.directory.userName(ctx, string(person)))
}

// ChatName implements [chat.ChatNamer].
func (a *Adapter) ChatName(ctx context.Context, id chat.ChatID) (string, error) {
	return nameUnlessRefused(a.directory.chatName(ctx, string(id)))
}

// unnamedMentions lists the people whom a text mentions by id. It is stored in [chat.Message.Platform].
type unnamedMentions struct {
	Users []string `json:"users"`
}

// Expand looks up the names of the sender, the channel and the people mentioned. The lookups
// are independent: after an error, the message still has every name that was found.
func (a *Adapter) Expand(ctx context.Context, m chat.Message) (chat.Message, error) {
	var senderErr, chatErr, quotedErr error
	if m.Sender.Name == "" && !m.Sender.IsBot {
		m.Sender.Name, senderErr = a.directory.userName(ctx, string(m.Sender.ID))
	}
	if m.ChatName == "" && !m.Direct {
		m.ChatName, chatErr = a.directory.chatName(ctx, string(m.Chat))
	}
	mentionsErr := a.directory.nameMentions(ctx, &m)
	if m.Quoted != nil {
		m.Quoted = new(*m.Quoted) // a copy, because the caller shares the original
		quotedErr = a.directory.nameMentions(ctx, m.Quoted)
	}
	return m, errors.Join(senderErr, chatErr, mentionsErr, quotedErr)
}

// nameMentions replaces each "@id" in m's text with "@name", where m.Mentions has the name or it can be found.
func (d *directory) nameMentions(ctx context.Context, m *chat.Message) error {
	refs, failures := platforms.DecodeOptional[unnamedMentions](m.Platform)
	known := map[string]string{}
	for _, person := range m.Mentions {
		known[string(person.ID)] = person.Name
	}
	var pairs []string
	for i, id := range refs.Users {
		name := known[id]
		if name == "" && i < maxMentionLookups {
			var err error
			name, err = d.userName(ctx, id)
			failures = errors.Join(failures, err)
		}
		pairs = append(pairs, "@"+id, "@"+cmp.Or(name, id))
	}
	m.Text = strings.NewReplacer(pairs...).Replace(m.Text)
	return failures
}
