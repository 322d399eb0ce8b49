package telegram

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

const (
	// maxUnits is the longest message, in UTF-16 code units.
	maxUnits = 4096
	// maxEntities is how many entities Telegram reads. Code past that would be plain text, and could mention someone.
	maxEntities = 100
	// layers is how deep entities can nest.
	layers = 6
	// wordJoiner is an invisible character. After an @, it keeps Telegram from finding a username.
	wordJoiner = "\u2060"
)

// style is how a run of text looks.
type style struct {
	quoted, bold, italic, struck bool
	link                         string
	code                         models.MessageEntityType // code, pre or none
	language                     string
}

type run struct {
	style
	text string
}

// styledText is a message's text. All outgoing text must go through [styledText.textAndEntities].
type styledText []run

// add appends text in a style, without the attributes that Telegram cannot combine.
func (s *styledText) add(text string, st style) {
	if st.link != "" {
		st.code = ""
	}
	if st.code != "" {
		st.bold, st.italic, st.struck = false, false, false
	}
	if last := len(*s) - 1; last >= 0 && (*s)[last].style == st {
		(*s)[last].text += text
	} else if text != "" {
		*s = append(*s, run{st, text})
	}
}

func (s styledText) String() string {
	var out strings.Builder
	for _, r := range s {
		out.WriteString(r.text)
	}
	return out.String()
}

// textAndEntities returns what to send to Telegram. Only a run with a link to a person mentions anyone.
// Code is left unchanged, because Telegram looks for no mention in it.
func (s styledText) textAndEntities() (string, []models.MessageEntity) {
	s = slices.Clone(s)
	for i, r := range s {
		if r.code == "" {
			s[i].text = breakMentions(r.text)
		}
	}
	return s.String(), s.appendEntities(nil, 0, 0)
}

// layer returns the entity, if any, that st has at one depth of nesting. The outermost depth is 0.
func (st style) layer(depth int) (e models.MessageEntity) {
	switch {
	case depth == 0 && st.quoted:
		e.Type = models.MessageEntityTypeBlockquote
	case depth == 1 && st.link != "":
		e.Type, e.URL = models.MessageEntityTypeTextLink, st.link
	case depth == 2 && st.bold:
		e.Type = models.MessageEntityTypeBold
	case depth == 3 && st.italic:
		e.Type = models.MessageEntityTypeItalic
	case depth == 4 && st.struck:
		e.Type = models.MessageEntityTypeStrikethrough
	case depth == layers-1:
		e.Type, e.Language = st.code, st.language
	}
	return e
}

// appendEntities groups the runs by one layer and each group by the next, so that entities always nest.
func (s styledText) appendEntities(found []models.MessageEntity, depth, offset int) []models.MessageEntity {
	for len(s) > 0 && depth < layers {
		e := s[0].layer(depth)
		var n, length int
		for ; n < len(s) && s[n].layer(depth) == e; n++ {
			length += utf16Len(s[n].text)
		}
		if e.Type != "" {
			e.Offset, e.Length = offset, length
			found = append(found, e)
		}
		found = s[:n].appendEntities(found, depth+1, offset)
		s = s[n:]
		offset += length
	}
	return found
}

// breakMentions puts a word joiner after each @ that could begin a mention. An @ inside a word, as in
// an e-mail address, cannot. The next character is hardly checked, because Telegram strips some characters.
func breakMentions(text string) string {
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if text[i] != '@' {
			continue
		}
		inWord := i > 0 && text[i-1] < unicode.MaxASCII && (unicode.IsLetter(rune(text[i-1])) || unicode.IsDigit(rune(text[i-1])))
		if rest := text[i+1:]; !inWord && !strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, wordJoiner) {
			out.WriteString(wordJoiner)
		}
	}
	return out.String()
}

// isWebLink reports whether Telegram accepts address as a link to a page. A tg:// link could mention someone.
func isWebLink(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Hostname(), ".")
}

// utf16Len returns the length of text as Telegram counts it, in UTF-16 code units.
func utf16Len(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// truncate shortens text to limit UTF-16 code units.
func truncate(text string, limit int) string {
	if utf16Len(text) <= limit {
		return text
	}
	for i, r := range text {
		limit -= utf16.RuneLen(r)
		if limit < 1 {
			return text[:i] + "…"
		}
	}
	return text
}
