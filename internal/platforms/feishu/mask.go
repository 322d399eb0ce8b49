package feishu

import (
	"regexp"
	"strings"
	"unicode"

	"gatewayd/internal/chat"
)

// visibleDigits is how many digits at the end of a masked phone number stay, so that the reader can tell numbers apart.
const visibleDigits = 4

var (
	emailAddress = regexp.MustCompile(`([A-Za-z0-9])[\w.%+\\-]*@([A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+)`)
	phoneNumber  = regexp.MustCompile(strings.Join([]string{
		`\+\d{1,3}(?:[ ()-]{0,2}\d){7,12}\b`,       // with a country code
		`\b(?:86)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}\b`,  // a Chinese mobile
		`\b0\d{2,3}\)?[ -]?\d{3,4}[ -]?\d{4}\b`,    // a Chinese landline
		`(?:\(\d{3}\) ?|\b\d{3}[ -])\d{3}-\d{4}\b`, // North American
	}, "|"))
)

// maskedParts returns the parts to try after the content filter has refused p: the same with its e-mail addresses and
// phone numbers masked, and a note that says so. It returns nil if there is nothing to mask, as in its own result.
func maskedParts(p chat.Part, format partFormat) []chat.Part {
	if format.Card != nil {
		card := *format.Card
		text, changed := maskContacts(card.Text)
		if !changed {
			return nil
		}
		card.Text = text
		p.Key = partKey(p.Key+"/masked", 0)
		p.Text = cardWithoutButtons(card)
		p.Platform = partFormat{Card: &card}.stored()
		return []chat.Part{p}
	}
	text, changed := maskContacts(p.Text)
	if !changed {
		return nil
	}
	parts := format.parts(p.Key+"/masked", p.To, text, maxPartBytes)
	parts[0].Replaces = p.Replaces
	return parts
}

// maskContacts masks the e-mail addresses and phone numbers in text, and adds a note in the text's own language.
func maskContacts(text string) (_ string, changed bool) {
	masked := emailAddress.ReplaceAllString(text, "${1}•••＠${2}")
	masked = phoneNumber.ReplaceAllStringFunc(masked, maskDigits)
	if masked == text {
		return text, false
	}
	note := "(The content rules here refused an e-mail address or a phone number, so I have masked part of it.)"
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		note = "（这里的内容规则不允许发送邮箱地址或电话号码，已部分隐藏。）"
	}
	return masked + "\n\n" + note, true
}

func maskDigits(number string) string {
	end := len(number) - visibleDigits
	start := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '•'
		}
		return r
	}, number[:end])
	return start + number[end:]
}
