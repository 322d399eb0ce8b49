package moderation

import (
	"slices"
	"strings"
)

func isInLocalPart(r rune) bool { return isLetter(r) || isDigit(r) || strings.ContainsRune("._%+-", r) }

func isInDomain(r rune) bool { return isLetter(r) || isDigit(r) || r == '.' || r == '-' }

// findEmails returns the e-mail addresses in a text, in order.
func findEmails(text string) (findings []finding) {
	done := 0
	for at, r := range text {
		if narrow(r) != '@' {
			continue
		}
		start := done + localPartStart(text[done:at])
		domainStart := at + len(string(r))
		length := domainLength(text[domainStart:])
		isRepository := text[start:at] == "git"
		if start < at && length > 0 && !isRepository {
			done = domainStart + length
			findings = append(findings, finding{Email, start, done})
		}
	}
	return findings
}

// localPartStart returns where the local part begins in the text before an @.
func localPartStart(text string) int {
	before := trimEnd(text, isInLocalPart)
	for strings.HasSuffix(before, `\`) && strings.HasPrefix(text[len(before):], "_") { // as Markdown escapes it
		before = trimEnd(before[:len(before)-1], isInLocalPart)
	}
	start := len(before)
	if strings.HasSuffix(before, `\`) {
		start += max(0, escapeLength(text[start-1:])-1)
	}
	return len(text) - len(strings.TrimLeft(text[start:], ".-"))
}

// domainLength returns the length of the mail domain with which a text begins, or zero.
func domainLength(text string) int {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return isInDomain(narrow(r)) })
	domain := text[:len(text)-len(rest)]
	// A domain ends in a label of letters. What follows that, such as a full stop, belongs to the sentence.
	for domain != "" {
		domain = trimEnd(domain, func(r rune) bool { return !isLetter(r) })
		before := trimEnd(domain, isLetter)
		label := domain[len(before):]
		separator, size := lastRune(before)
		if separator == '.' && len(before) > size && len(label) >= 2 {
			if slices.Contains([]string{"png", "jpg", "jpeg", "gif", "svg", "webp"}, label) { // as in icon@2x.png
				return 0
			}
			return len(domain)
		}
		domain = before
	}
	return 0
}
