package moderation

import (
	"slices"
	"strings"
	"time"
)

// The lengths of a phone number with its area or country code.
const (
	minPhoneDigits = 10
	maxPhoneDigits = 15
)

// A candidate is some consecutive groups that may be one number.
type candidate struct {
	text     string
	groups   []group
	digits   string
	gapAfter gap
}

// classify returns the candidate's kind and place, if it is a personal number.
func (c candidate) classify() (finding, bool) {
	first, last := c.groups[0], c.groups[len(c.groups)-1]
	next, size := firstRune(c.text[last.end:])
	switch {
	case isCNID(c.digits):
		return finding{CNID, first.start, last.end}, true
	case (next == 'X' || next == 'x') && isCNID(c.digits+"X"):
		return finding{CNID, first.start, last.end + size}, true
	case first.afterLetters || last.beforeLetters || first.gap == dotGap: // part of a code, or a fraction
		return finding{}, false
	case c.isPhone():
		return finding{Phone, c.phoneStart(), last.end}, true
	case c.isBankCard():
		return finding{BankCard, first.start, last.end}, true
	}
	return finding{}, false
}

// isCNID reports whether digits are a resident identity card's number, with a date of birth and the check character of GB 11643.
func isCNID(digits string) bool {
	if len(digits) != 18 || digits[0] == '0' || (digits[6:8] != "19" && digits[6:8] != "20") {
		return false
	}
	sum := 0
	for _, digit := range digits[:17] {
		sum = (sum + int(digit-'0')) * 2 % 11
	}
	if digits[17] != "10X98765432"[sum] {
		return false
	}
	_, err := time.Parse("20060102", digits[6:14])
	return err == nil
}

func (c candidate) isBankCard() bool {
	if c.groups[0].gap == dashGap || c.gapAfter == dashGap || c.gapAfter == dotGap { // part of a longer id, or an amount
		return false
	}
	grouped := !slices.ContainsFunc(c.groups[:len(c.groups)-1], func(g group) bool { return len(g.digits) < 4 })
	return (grouped || c.isSpeltOut()) && !c.hasDots() && hasIssuer(c.digits) && passesLuhn(c.digits)
}

// hasIssuer reports whether a card network has numbers of this length and prefix. One in ten of all numbers passes
// the Luhn check, so this is what spares order numbers, most of which begin with a date.
func hasIssuer(digits string) bool {
	prefix := digits[:2]
	switch len(digits) {
	case 15:
		return prefix == "34" || prefix == "37"
	case 16:
		if prefix == "35" || ("2221" <= digits[:4] && digits[:4] <= "2720") {
			return true
		}
		fallthrough
	case 17, 18, 19:
		return ("40" <= prefix && prefix <= "69") || prefix == "95"
	}
	return false
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}

func (c candidate) isPhone() bool {
	if c.hasPlus() && !strings.HasPrefix(c.digits, "86") && len(c.digits) <= maxPhoneDigits && c.digits[0] != '0' {
		isAmount := len(c.groups) == 2 && c.hasDots()
		return !isAmount
	}
	national, hasCountryCode := strings.CutPrefix(strings.TrimPrefix(c.digits, "00"), "86")
	if hasCountryCode {
		isMarked := c.hasPlus() || strings.HasPrefix(c.digits, "00")
		return isMobile(national) || (isMarked && len(national) >= 10 && len(national) <= 12 && national[0] != '0')
	}
	return (isMobile(c.digits) && c.isGroupedLikeMobile()) || c.isLandline()
}

func isMobile(digits string) bool { return len(digits) == 11 && digits[0] == '1' && digits[1] >= '3' }

// isGroupedLikeMobile tells a mobile number from an IP address, a date or a row of figures that has the same digits.
func (c candidate) isGroupedLikeMobile() bool {
	if c.hasSizes(11) || c.hasSizes(3, 4, 4) {
		return true
	}
	standsAlone := c.groups[0].gap == otherText && c.gapAfter == otherText
	grouped := !slices.ContainsFunc(c.groups, func(g group) bool { return len(g.digits) < 3 })
	return !c.hasDots() && (c.hasSizes(3, 8) || (standsAlone && (grouped || c.isSpeltOut())))
}

// isLandline reports whether the candidate is an area code and a local number.
// Written without a gap it could be any code with a leading zero, so that form is not taken.
func (c candidate) isLandline() bool {
	area := c.groups[0].digits
	local := c.digits[len(area):]
	isArea := area == "010" || (len(area) == 3 && area[:2] == "02") || (len(area) == 4 && area[0] == '0' && area[1] >= '3')
	isLocal := (len(local) == 7 || len(local) == 8) && local[0] >= '2'
	return isArea && isLocal && len(c.groups) <= 3 && c.groups[0].gap != dashGap && !c.hasDots()
}

// phoneStart returns where a phone number begins, with its plus sign and with a bracket that closes inside it.
func (c candidate) phoneStart() int {
	start := c.groups[0].start
	if c.hasPlus() {
		_, size := lastRune(c.text[:start])
		start -= size
	}
	bracket, size := lastRune(c.text[:start])
	if bracket == '(' && len(c.groups) > 1 && strings.ContainsAny(c.text[c.groups[0].end:c.groups[1].start], ")）") {
		start -= size
	}
	return start
}

func (c candidate) hasPlus() bool {
	r, _ := lastRune(c.text[:c.groups[0].start])
	return r == '+'
}

func (c candidate) hasDots() bool {
	return slices.ContainsFunc(c.groups[1:], func(g group) bool { return g.gap == dotGap })
}

// isSpeltOut reports whether the candidate is a whole run of single digits, as a transcript of speech may have it.
func (c candidate) isSpeltOut() bool {
	return len(c.groups) == len(c.digits) && c.groups[0].gap == otherText && c.gapAfter == otherText
}

func (c candidate) hasSizes(sizes ...int) bool {
	return slices.EqualFunc(c.groups, sizes, func(g group, size int) bool { return len(g.digits) == size })
}
