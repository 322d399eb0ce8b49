package feishu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// card returns the text of a received card, which may be the summary in an event or the original in either
// schema. Cards have no fixed shape, so it walks untyped JSON and takes what people would see.
func (r *contentReader) card(content []byte) (string, error) {
	var root map[string]any
	if err := json.Unmarshal(content, &root); err != nil {
		return "", err
	}
	return strings.Join(append([]string{"[Card]"}, r.cardBlocks(root)...), "\n\n"), nil
}

func (r *contentReader) cardBlocks(node any) (blocks []string) {
	switch node := node.(type) {
	case string:
		blocks = []string{r.rawMarkdown(node)}
	case []any:
		for _, child := range node {
			if line, isLine := child.([]any); isLine { // a line of inline elements, as an event's summary has them
				blocks = append(blocks, strings.Join(r.cardBlocks(line), ""))
			} else {
				blocks = append(blocks, r.cardBlocks(child)...)
			}
		}
	case map[string]any:
		blocks = r.cardElement(node)
	}
	r.attachments = nil // a card's images cannot be downloaded
	return slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
}

func (r *contentReader) cardElement(e map[string]any) (blocks []string) {
	field := func(key string) string { return strings.Join(r.cardBlocks(e[key]), " ") }
	switch e["tag"] {
	case "a":
		return []string{markdownLink(field("text"), field("href"))}
	case "at":
		return []string{r.mention(field("user_id"), field("user_name"))}
	case "img":
		return []string{"[image]"}
	case "hr":
		return []string{"---"}
	case "button":
		return []string{describe("Button", field("text"), field("url"))}
	case "table":
		return []string{cardTable(e)}
	}
	for _, key := range []string{
		"header", "title", "subtitle", "text", "content", "fields", "body", "elements", "columns", "actions", "extra",
	} {
		blocks = append(blocks, r.cardBlocks(e[key])...)
	}
	if byLocale, _ := e["i18n_elements"].(map[string]any); len(byLocale) > 0 {
		locale := slices.Min(slices.Collect(maps.Keys(byLocale)))
		blocks = append(blocks, r.cardBlocks(byLocale[locale])...)
	}
	return blocks
}

// maxTableCells limits the text of a table, which grows with columns times rows even if the cells are empty.
const maxTableCells = 10_000

func cardTable(e map[string]any) string {
	var table struct {
		Columns []struct {
			Name  string `json:"name"`
			Title string `json:"display_name"`
		} `json:"columns"`
		Rows []map[string]any `json:"rows"`
	}
	if json.Unmarshal([]byte(encode(e)), &table) != nil || len(table.Columns) == 0 {
		return "[table]"
	}
	rows := table.Rows[:min(len(table.Rows), maxTableCells/len(table.Columns))]
	lines := make([]string, 2+len(rows))
	escaper := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, column := range table.Columns {
		lines[0] += "| " + escaper.Replace(cmp.Or(column.Title, column.Name)) + " "
		lines[1] += "| --- "
		for n, row := range rows {
			lines[2+n] += "| "
			if value := row[column.Name]; value != nil {
				lines[2+n] += escaper.Replace(fmt.Sprint(value)) + " "
			}
		}
	}
	return strings.Join(lines, "|\n") + "|"
}
