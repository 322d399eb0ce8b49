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
	// For a card of schema 2.0 the summary may be only a notice to upgrade the client, with the real card beside it.
	var original map[string]any
	if source, _ := root["user_dsl"].(string); json.Unmarshal([]byte(source), &original) == nil && len(original) > 0 {
		root = original
	}
	return strings.Join(append([]string{"[Card]"}, r.cardBlocks(root)...), "\n\n"), nil
}

// maxNoticeBytes is above the length of the notice to upgrade the client, in any language and with a title.
const maxNoticeBytes = 300

// isUpgradeNotice reports whether a card's text is what Feishu shows in place of a card of schema 2.0.
func isUpgradeNotice(text string) bool {
	lower := strings.ToLower(text)
	inEnglish := strings.Contains(lower, "[image]") && strings.Contains(lower, "upgrade")
	return len(text) <= maxNoticeBytes && (inEnglish || strings.Contains(text, "请升级至最新版本客户端"))
}

// fullerCardText chooses between a card's summary and its original. For a card made from a template, the summary has more text.
func fullerCardText(summary, original string) string {
	switch {
	case isUpgradeNotice(summary):
		return original
	case isUpgradeNotice(original), len(original) < len(summary):
		return summary
	}
	return original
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
