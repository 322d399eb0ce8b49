package dingtalk

import (
	"regexp"
	"strings"
	"sync"

	"gatewayd/internal/markdown"
)

// A link with the scheme dtmd: makes whoever clicks it send a message of the link's choosing, such as /approve,
// and one with dingtalk: can open such a link. No untrusted text may carry either.

var (
	// clientScheme matches one of the two schemes, with any way to write its colon.
	clientScheme = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(dtmd)(?:\\*:|%3a|&colon;|&#0*58;?|&#x0*3a;?)|(dingtalk)\\*:(\\*/)`)
	})
	// linkDefinition matches a link reference definition up to its colon.
	linkDefinition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([^\[\pL\n]*\[(?:\\.|[^\]])*\]):`) })
	// imageOrLinkTag matches the start of an image, or of an HTML tag that loads or links something.
	imageOrLinkTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)!\[[^\]]*\]\(|<(?:a|img|image)[\s/]`) })
)

// disarm returns Markdown whose only links are web links, and which loads no picture.
//
// The parser's pass leaves code and HTML as they are. DingTalk does not promise to read them as the
// parser does, so the later passes also break whatever in them would be such a link outside them.
func disarm(source string) string {
	text := breakClientSchemes(markdown.DisarmLinks(source))
	text = breakInlineLinks(text)
	text = breakLinkDefinitions(text)
	return imageOrLinkTag().ReplaceAllStringFunc(text, func(match string) string {
		return strings.NewReplacer("![", "!"+joiner+"[", "<", "<"+joiner).Replace(match)
	})
}

// breakClientSchemes replaces the colon of DingTalk's own schemes with a lookalike.
func breakClientSchemes(text string) string {
	return clientScheme().ReplaceAllString(text, "$1$2：$3")
}

// breakInlineLinks breaks each "](" whose target may have another scheme than http or https.
func breakInlineLinks(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "](")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString("]")
		if mayHaveOtherScheme(after) {
			out.WriteString(joiner)
		}
		out.WriteString("(")
		text = after
	}
}

// breakLinkDefinitions does the same for each "[label]:" at the start of a line.
func breakLinkDefinitions(text string) string {
	if !strings.Contains(text, "]:") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range linkDefinition().FindAllStringSubmatchIndex(text, -1) {
		colon := match[3]
		if mayHaveOtherScheme(text[colon+1:]) {
			out.WriteString(text[done:colon] + joiner)
			done = colon
		}
	}
	return out.String() + text[done:]
}

// mayHaveOtherScheme reports whether a link's target, which begins text, has a scheme that is not the web's, or may hide one in escapes.
func mayHaveOtherScheme(text string) bool {
	if startsWithWebScheme(strings.TrimLeft(text, " \n<")) {
		return false
	}
	end := strings.IndexAny(text, `:&\%/()[]`)
	return end >= 0 && strings.Contains(`:&\%`, text[end:end+1])
}

func startsWithWebScheme(text string) bool {
	start := strings.ToLower(text[:min(len(text), len("https://"))])
	return strings.HasPrefix(start, "http://") || strings.HasPrefix(start, "https://")
}
