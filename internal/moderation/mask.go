// Package moderation gives pure verdicts on text: it masks personal numbers and addresses, and finds blocked words.
// It reads no file and calls no service.
package moderation

import (
	"slices"
	"strings"
)

// Kind is a kind of personal data, by its name in the configuration.
type Kind string

// The kinds that can be masked.
const (
	CNID     Kind = "cn_id"
	Phone    Kind = "phone"
	BankCard Kind = "bank_card"
	Email    Kind = "email"
)

// Placeholder returns the text that replaces data of this kind.
func (k Kind) Placeholder() string {
	switch k {
	case CNID:
		return "[masked ID number]"
	case Phone:
		return "[masked phone number]"
	case BankCard:
		return "[masked card number]"
	default:
		return "[masked e-mail address]"
	}
}

// Masker replaces personal data with placeholders. The zero value replaces nothing.
type Masker struct {
	Kinds []Kind
	// Except holds numbers and addresses that stay, if a text has them just as they are written here.
	Except []string
}

// A finding is the place of one piece of personal data in a text.
type finding struct {
	kind       Kind
	start, end int
}

// Mask returns the masked text, and each kind that it replaced once.
func (m Masker) Mask(text string) (string, []Kind) {
	var masked []Kind
	// Addresses go first, because many begin with a phone number.
	if m.masks(Email) {
		text, masked = m.replace(text, findEmails(text), masked)
	}
	if m.masks(CNID) || m.masks(Phone) || m.masks(BankCard) {
		text, masked = m.replace(text, m.findNumbers(text), masked)
	}
	return text, masked
}

// String returns the masked text.
func (m Masker) String(text string) string {
	text, _ = m.Mask(text)
	return text
}

func (m Masker) masks(kind Kind) bool { return slices.Contains(m.Kinds, kind) }

// replace puts a placeholder at each finding, and adds the kinds that it replaced to masked.
func (m Masker) replace(text string, findings []finding, masked []Kind) (string, []Kind) {
	var out strings.Builder
	done := 0
	for _, f := range findings {
		if slices.ContainsFunc(m.Except, func(kept string) bool { return strings.EqualFold(kept, text[f.start:f.end]) }) {
			continue
		}
		out.WriteString(text[done:f.start])
		out.WriteString(f.kind.Placeholder())
		done = f.end
		if !slices.Contains(masked, f.kind) {
			masked = append(masked, f.kind)
		}
	}
	if done == 0 {
		return text, masked
	}
	out.WriteString(text[done:])
	return out.String(), masked
}
