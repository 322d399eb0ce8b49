package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

var (
	// codeMarkup matches a code block with the line breaks around it, or a code span.
	codeMarkup = regexp.MustCompile("(?s)\n?```(.+?)```\n?|`[^`\n]+`")
	// tag matches a link or a mention, and the spaces after it. Brackets that a person typed arrive escaped.
	tag = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>( *)`)
	// styled matches bold or struck text, whose marks Markdown doubles. The marks count only at the edges of words.
	styled = regexp.MustCompile(`\B\*[^*\s](?:[^*\n]*[^*\s])?\*\B|\B~[^~\s](?:[^~\n]*[^~\s])?~\B`)
	bullet = regexp.MustCompile(`(?m)^( *)[•◦▪]\x{FE0E}? `)

	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
)

// markupReader turns Slack's markup into Markdown, and notes whom it mentions.
type markupReader struct {
	botUser   string // the bot's user id
	botName   string
	mentioned bool          // the text mentions the bot
	unnamed   []string      // the ids of other people mentioned, who were written as "@id"
	mentions  []chat.Person // all other people mentioned
}

func (r *markupReader) markdown(markup string) string {
	var out strings.Builder
	end := 0
	for _, at := range codeMarkup.FindAllStringSubmatchIndex(markup, -1) {
		out.WriteString(r.prose(markup[end:at[0]]))
		end = at[1]
		if at[2] < 0 { // a code span
			out.WriteString(r.resolve(markup[at[0]:end], true))
			continue
		}
		block := markdown.CodeBlock("", strings.Trim(r.resolve(markup[at[2]:at[3]], true), "\n"))
		out.WriteString("\n" + strings.TrimSuffix(block, "\n") + "\n")
	}
	out.WriteString(r.prose(markup[end:]))
	return strings.TrimSpace(platforms.ResolveOwnMentions(out.String(), r.botName))
}

func (r *markupReader) prose(markup string) string {
	var out strings.Builder
	end := 0
	// Tags are blanked out for the search, because a URL may contain * or ~.
	blanked := tag.ReplaceAllStringFunc(markup, func(t string) string {
		width := len(strings.TrimRight(t, " "))
		return strings.Repeat("#", width) + t[width:]
	})
	for _, at := range styled.FindAllStringIndex(blanked, -1) {
		mark := markup[at[0] : at[0]+1]
		if !strings.HasSuffix(markup[:at[0]], mark) { // a doubled mark is Markdown already
			out.WriteString(markup[end:at[0]] + mark + markup[at[0]:at[1]] + mark)
			end = at[1]
		}
	}
	out.WriteString(markup[end:])
	return r.resolve(bullet.ReplaceAllString(out.String(), "$1- "), false)
}

// resolve replaces tags and escapes. Inside code, a link becomes the text that was typed.
func (r *markupReader) resolve(markup string, inCode bool) string {
	return unescape(tag.ReplaceAllStringFunc(markup, func(match string) string {
		parts := tag.FindStringSubmatch(match)
		target, label, spaces := parts[1], parts[2], parts[3]
		if target == "@"+r.botUser {
			r.mentioned = true
			return platforms.OwnMention + spaces
		}
		return r.tagText(target, label, inCode) + spaces
	}))
}

// tagText returns the Markdown for a mention, a channel reference or a link.
func (r *markupReader) tagText(target, label string, inCode bool) string {
	id := target[1:]
	switch target[0] {
	case '@':
		r.mentions = append(r.mentions, chat.Person{ID: chat.UserID(id), Name: label})
		if label == "" && !slices.Contains(r.unnamed, id) {
			r.unnamed = append(r.unnamed, id)
		}
		return "@" + cmp.Or(label, id)
	case '#':
		return "#" + cmp.Or(label, id)
	case '!': // everyone, a user group or a date
		if id == "here" || id == "channel" || id == "everyone" {
			return "@" + id
		}
		return cmp.Or(label, "@"+strings.TrimPrefix(id, "subteam^"))
	}
	if label == "" || label == target {
		return target
	}
	if inCode || strings.HasSuffix(target, "://"+label) || target == "mailto:"+label { // Slack linked a bare address
		return label
	}
	label = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(label)
	target = strings.NewReplacer("(", "%28", ")", "%29").Replace(target)
	return "[" + label + "](" + target + ")"
}
