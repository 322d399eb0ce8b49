package feishu

import (
	"slices"
	"strings"
)

// This file holds behaviour that Feishu's documentation leaves out, and that other integrations have met on live tenants.

// upgradeNotice is what stands for a card of schema 2.0 wherever the card itself is not asked for.
func upgradeNotice() object {
	return object{"title": nil, "elements": [][]object{{
		{"tag": "img", "image_key": "img_v3_upgrade"}, {"tag": "text", "text": "请升级至最新版本客户端，以查看内容"},
	}}}
}

// DirectSends says which ways of sending to a person an app may use. A refused send gets code 230101.
type DirectSends int

// The settings, from the least restricted.
const (
	AnyDirectSend DirectSends = iota
	NotByOpenID
	OnlyReplies
)

// RestrictDirectSends makes the app behave like one that was created from a personal account.
func (a *App) RestrictDirectSends(allowed DirectSends) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.directSends = allowed
}

// refusesSend reports whether the app may not create a message in a chat that it names by this type of id.
func (a *App) refusesSend(chat *Chat, idType string) bool {
	if chat.mode != modeDirect {
		return false
	}
	return a.directSends == OnlyReplies || (a.directSends == NotByOpenID && idType != "chat_id")
}

// MoveToOtherBrand makes the app one of Lark's on Feishu's domain. It still gets a token and its bot's details, but no socket.
func (a *App) MoveToOtherBrand() {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.otherBrand = true
}

// holdsResource reports whether a file can be downloaded under m's id. A forwarded file can, under the forward's.
func (m *message) holdsResource(key string) bool {
	return strings.Contains(m.content, key) || slices.ContainsFunc(m.forwards, func(p *Posted) bool { return p.message.holdsResource(key) })
}
