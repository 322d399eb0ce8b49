package office

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const (
	bullet = "-"
	// maxLabel bounds the template of a label, in bytes, since every item repeats it.
	maxLabel = 200
)

// numbering gives list items the labels that Word shows. A file stores only the rules for them.
type numbering struct {
	lists map[string]*list // by the id that paragraphs name
}

// A list is one use of a definition. Lists with the same definition count on from each other, unless one restarts.
type list struct {
	levels   [maxLevels]*node
	restarts map[int]int // the number with which a level's first item in this list starts
	counters *counters
}

type counters struct {
	value   [maxLevels]int
	started [maxLevels]bool
}

func newNumbering(root *node) *numbering {
	definitions := map[string]*node{}
	byStyle := map[string]*node{}
	for definition := range root.each("abstractNum") {
		definitions[definition.attr("abstractNumId")] = definition
		if style := definition.at("styleLink"); style != nil {
			byStyle[style.attr("val")] = definition
		}
	}
	n := &numbering{lists: map[string]*list{}}
	shared := map[*node]*counters{}
	for num := range root.each("num") {
		definition := definitions[num.at("abstractNumId").attr("val")]
		definition = cmp.Or(byStyle[definition.at("numStyleLink").attr("val")], definition)
		if shared[definition] == nil {
			shared[definition] = &counters{}
		}
		n.lists[num.attr("numId")] = newList(definition, num, shared[definition])
	}
	return n
}

func newList(definition, num *node, c *counters) *list {
	l := &list{restarts: map[int]int{}, counters: c}
	for rule := range definition.each("lvl") {
		if level, ok := levelOf(rule); ok {
			l.levels[level] = rule
		}
	}
	for override := range num.each("lvlOverride") {
		level, ok := levelOf(override)
		if !ok {
			continue
		}
		l.levels[level] = cmp.Or(override.at("lvl"), l.levels[level])
		if start := override.at("startOverride"); start != nil {
			l.restarts[level] = start.number("val", 1)
		}
	}
	return l
}

func levelOf(n *node) (level int, ok bool) {
	level = n.number("ilvl", 0)
	return level, 0 <= level && level < maxLevels
}

// nextLabel counts a paragraph, and returns its label. That is empty for a paragraph outside any list.
func (n *numbering) nextLabel(format paragraphFormat) string {
	l := n.lists[format.list]
	if l == nil || l.levels[format.listLevel] == nil {
		return ""
	}
	l.count(format.listLevel)
	return l.label(format.listLevel)
}

func (l *list) count(level int) {
	c := l.counters
	for outer := range level { // an item under a level that has had none starts that level too
		if !c.started[outer] {
			l.advance(outer)
		}
	}
	l.advance(level)
	for inner := level + 1; inner < maxLevels; inner++ {
		if l.levels[inner].at("lvlRestart").attr("val") != "0" {
			c.started[inner] = false
		}
	}
}

func (l *list) advance(level int) {
	c := l.counters
	start, restarts := l.restarts[level]
	switch {
	case restarts:
		c.value[level] = start
		delete(l.restarts, level)
	case c.started[level]:
		c.value[level]++
	default:
		c.value[level] = l.levels[level].at("start").number("val", 0)
	}
	c.started[level] = true
}

// label fills in a level's template, in which %1 stands for the number of the first level.
func (l *list) label(level int) string {
	rule := l.levels[level]
	if numberFormatOf(rule) == "bullet" {
		return bullet
	}
	label := rule.at("lvlText").attr("val")
	label = strings.ToValidUTF8(label[:min(len(label), maxLabel)], "")
	for i := range level + 1 {
		format := numberFormatOf(l.levels[i])
		if rule.at("isLgl").isOn() {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), formatNumber(l.counters.value[i], format))
	}
	return label
}

func numberFormatOf(rule *node) string {
	return cmp.Or(rule.at("numFmt"), rule.at("AlternateContent", "Choice", "numFmt")).attr("val")
}

// formatNumber writes n in one of Word's number formats. It falls back on digits where a format has no such number.
func formatNumber(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 3999:
		return strconv.Itoa(n)
	}
	switch format {
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	case "lowerLetter":
		return letters(n)
	case "upperLetter":
		return strings.ToUpper(letters(n))
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "upperRoman":
		return roman(n)
	case "chineseCounting", "chineseCountingThousand", "taiwaneseCounting", "taiwaneseCountingThousand", "japaneseCounting":
		return chinese(n, "零一二三四五六七八九", "十百千")
	case "chineseLegalSimplified":
		return chinese(n, "零壹贰叁肆伍陆柒捌玖", "拾佰仟")
	case "ideographLegalTraditional":
		return chinese(n, "零壹貳參肆伍陸柒捌玖", "拾佰仟")
	case "ideographDigital":
		return strings.Map(func(digit rune) rune { return []rune("〇一二三四五六七八九")[digit-'0'] }, strconv.Itoa(n))
	case "ideographTraditional":
		return nth(n, "甲乙丙丁戊己庚辛壬癸")
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		return nth(n, "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳")
	}
	return strconv.Itoa(n)
}

// letters counts a to z, and then aa, bb and so on.
func letters(n int) string {
	const alphabet = 26
	return strings.Repeat(string(rune('a'+(n-1)%alphabet)), (n-1)/alphabet+1)
}

func roman(n int) string {
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	var text strings.Builder
	for i, numeral := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		text.WriteString(strings.Repeat(numeral, n/values[i]))
		n %= values[i]
	}
	return text.String()
}

// chinese writes n, which is under 10,000, with these ten digits and these words for 10, 100 and 1,000.
func chinese(n int, digits, units string) string {
	digitOf := []rune(digits)
	decimal := strconv.Itoa(n)
	var text []rune
	for i, digit := range decimal {
		place := len(decimal) - 1 - i
		if digit == '0' {
			continue
		}
		if i > 0 && decimal[i-1] == '0' {
			text = append(text, digitOf[0])
		}
		if n/10 != 1 || place != 1 { // 11 is 十一, not 一十一
			text = append(text, digitOf[digit-'0'])
		}
		if place > 0 {
			text = append(text, []rune(units)[place-1])
		}
	}
	return string(text)
}

func nth(n int, symbols string) string {
	if all := []rune(symbols); n <= len(all) {
		return string(all[n-1])
	}
	return strconv.Itoa(n)
}
