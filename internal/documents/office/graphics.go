package office

import (
	"cmp"
	"strings"
)

// maxPoints bounds the rows that are shown of a chart's data.
const maxPoints = 1000

// graphic renders the chart or the diagram that a document or a slide refers to. A part that cannot be read costs only its graphic.
func (a *archive) graphic(data *node, links relationships) []string {
	var id string
	var render func(*node) []string
	switch {
	case data.at("chart") != nil:
		id, render = data.at("chart").link("id"), chart
	case data.at("relIds") != nil:
		id, render = data.at("relIds").link("dm"), diagram
	default:
		return nil
	}
	root, err := a.parse(links[id].target)
	if err != nil {
		return []string{"[A chart or diagram that cannot be read]"}
	}
	return render(root)
}

// chart returns a chart's title, and a table of the values that it was last drawn with.
func chart(root *node) []string {
	caption := "[Chart]"
	if title := oneLine(root.at("chart", "title").textOf("t")); title != "" {
		caption = "[Chart: " + title + "]"
	}
	series := root.find("ser")
	series = series[:min(len(series), maxColumns)]
	var rows [][]string
	set := func(row, column int, text string) {
		if row < 0 || row > maxPoints {
			return
		}
		for len(rows) <= row {
			rows = append(rows, make([]string, 1+len(series)))
		}
		rows[row][column] = cmp.Or(rows[row][column], text)
	}
	for i, s := range series {
		set(0, 1+i, cmp.Or(s.at("tx").textOf("v"), "Value"))
		for _, point := range cmp.Or(s.at("cat"), s.at("xVal")).find("pt") {
			set(1+point.number("idx", 0), 0, point.textOf("v"))
		}
		for _, point := range cmp.Or(s.at("val"), s.at("yVal")).find("pt") {
			set(1+point.number("idx", 0), 1+i, point.textOf("v"))
		}
	}
	return []string{caption, table(rows)}
}

// diagram lists the texts of a SmartArt diagram.
func diagram(root *node) []string {
	var items []string
	for _, p := range root.find("p") {
		if text := p.textOf("t"); hasText(text) {
			items = append(items, listItem(0, bullet, text))
		}
	}
	return []string{strings.Join(items, "\n")}
}
