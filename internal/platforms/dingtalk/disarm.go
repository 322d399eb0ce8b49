package dingtalk

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"gatewayd/internal/markdown"
)

// A link with the scheme dtmd: makes whoever clicks it send a message of the link's choosing, such as /approve,
// and one with dingtalk: can open such a link. This file calls both client links. No untrusted text may carry one.

// maxEscapeLayers is how many layers of entities and percent escapes are searched for a client link.
const maxEscapeLayers = 4

var (
	// clientScheme matches the scheme of a client link as it is plainly written.
	clientScheme = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(dtmd)\\?:|(dingtalk)\\?:(//)`) })
	// activeMarkup matches the start of an image, or of HTML that loads, links or hides something.
	activeMarkup  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)!\[[^\]]*\]\(|<(?:a|img|image)[\s/]|<!--`) })
	percentEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[0-7][[:xdigit:]]`) })
	htmlTag       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]*>`) })
)

// disarm returns Markdown that has no client link and loads no picture.
//
// The parser's pass leaves code and HTML as they are. DingTalk does not promise to read them as the
// parser does, so the later passes work on all of the text.
func disarm(source string) string {
	text := breakClientLinks(markdown.DisarmLinks(source))
	return activeMarkup().ReplaceAllStringFunc(text, func(match string) string {
		return strings.NewReplacer("![", "!"+joiner+"[", "<", "<"+joiner).Replace(match)
	})
}

// breakClientLinks replaces the colon of each client link with a lookalike. If the text disguises
// such a link, it replaces every character that can write a colon, which leaves no link of any kind.
func breakClientLinks(text string) string {
	text = clientScheme().ReplaceAllString(text, "$1$2：$3")
	if disguisesClientLink(text) {
		return strings.NewReplacer(":", "：", "&", "＆", "%", "％").Replace(text)
	}
	return text
}

// disguisesClientLink reports whether text has a client link's scheme once its escapes are resolved and its markup is removed.
func disguisesClientLink(text string) bool {
	for range maxEscapeLayers {
		text = percentEscape().ReplaceAllStringFunc(html.UnescapeString(text), func(escape string) string {
			character, _ := url.PathUnescape(escape) // the pattern matches only valid escapes
			return character
		})
	}
	text = strings.Map(func(r rune) rune {
		if strings.ContainsRune("\\*_~`", r) || unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, text)
	// A link may be in a tag's attribute, or have a tag in its middle.
	return clientScheme().MatchString(text) || clientScheme().MatchString(htmlTag().ReplaceAllString(text, ""))
}

// breakMarkupInCode breaks the links, tags and entities in the code blocks of source. A client that does not know
// code blocks would render them, and so hide a part of the call that a card asks someone to approve.
func breakMarkupInCode(source string) string {
	breaker := strings.NewReplacer("](", "]"+joiner+"(", "]:", "]"+joiner+":", "<", "<"+joiner, "&", "&"+joiner)
	var out strings.Builder
	var fences fenceTracker
	for line := range strings.Lines(source) {
		isCode := fences.read(line)
		if isCode {
			line = breaker.Replace(line)
		}
		out.WriteString(line)
	}
	return out.String()
}
