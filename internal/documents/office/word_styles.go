package office

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// maxLevels is how many levels Word's outlines and lists have.
	maxLevels = 9
	// maxInheritance ends a chain of styles that are based on each other in a circle.
	maxInheritance = 20
)

// wordStyles holds a document's styles by id.
type wordStyles map[string]*node

// A paragraphFormat is what a paragraph's own properties and its styles add up to.
type paragraphFormat struct {
	headingLevel int    // from 1; 0 for body text
	list         string // the id of its numbering, or ""
	listLevel    int    // from 0
}

func newWordStyles(root *node) wordStyles {
	styles := wordStyles{}
	for style := range root.each("style") {
		styles[style.attr("styleId")] = style
	}
	return styles
}

func (s wordStyles) formatOf(properties *node) paragraphFormat {
	var inherited []*node
	for id := properties.at("pStyle").attr("val"); s[id] != nil && len(inherited) < maxInheritance; {
		inherited = append(inherited, s[id])
		id = s[id].at("basedOn").attr("val")
	}
	var format paragraphFormat
	for _, style := range slices.Backward(inherited) {
		if level := headingLevelOf(style.at("name").attr("val")); level > 0 {
			format.headingLevel = level
		}
		format.apply(style.at("pPr"))
	}
	format.apply(properties)
	return format
}

// headingLevelOf knows the names of the built-in styles, which are stored in English whatever Word's language.
func headingLevelOf(styleName string) int {
	name := strings.ToLower(styleName)
	if name == "title" {
		return 1
	}
	number, isHeading := strings.CutPrefix(name, "heading ")
	level, err := strconv.Atoi(number)
	if !isHeading || err != nil {
		return 0
	}
	return level
}

func (f *paragraphFormat) apply(properties *node) {
	if outline := properties.at("outlineLvl"); outline != nil {
		f.headingLevel = 0 // the level after the last means body text
		if level := outline.number("val", maxLevels); 0 <= level && level < maxLevels {
			f.headingLevel = level + 1
		}
	}
	if list := properties.at("numPr", "numId"); list != nil {
		f.list = list.attr("val")
	}
	f.listLevel = min(max(properties.at("numPr", "ilvl").number("val", f.listLevel), 0), maxLevels-1)
}
