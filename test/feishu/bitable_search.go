package feishu

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

var errBadFilter = refusal(200, 1254018, "InvalidFilter")

type recordCondition struct {
	Field    string   `json:"field_name"`
	Operator string   `json:"operator"`
	Values   []string `json:"value"`
}

func searchRecords(c *call, t *Table) (any, *apiError) {
	var req struct {
		Fields []string `json:"field_names"`
		Filter struct {
			Conjunction string            `json:"conjunction"`
			Conditions  []recordCondition `json:"conditions"`
		} `json:"filter"`
		Sort []struct {
			Field      string `json:"field_name"`
			Descending bool   `json:"desc"`
		} `json:"sort"`
	}
	if c.decode(&req) != nil {
		return nil, errBadRecords
	}
	conditions := req.Filter.Conditions
	if slices.ContainsFunc(req.Fields, func(name string) bool { return t.field(name) == nil }) {
		return nil, errFieldName
	}
	if len(conditions) > 50 || slices.ContainsFunc(conditions, t.refusesCondition) {
		return nil, errBadFilter
	}
	found := slices.DeleteFunc(slices.Clone(t.records), func(r *tableRecord) bool {
		holds := func(c recordCondition) bool { return c.holds(t.field(c.Field).Type, r.Cells[c.Field]) }
		if req.Filter.Conjunction == "or" {
			return !slices.ContainsFunc(conditions, holds)
		}
		return slices.ContainsFunc(conditions, func(c recordCondition) bool { return !holds(c) })
	})
	for _, order := range slices.Backward(req.Sort) {
		slices.SortStableFunc(found, func(a, b *tableRecord) int {
			if order.Descending {
				a, b = b, a
			}
			x, _ := a.Cells[order.Field].(float64)
			y, _ := b.Cells[order.Field].(float64)
			return cmp.Or(cmp.Compare(x, y), slices.Compare(cellWords(a.Cells[order.Field]), cellWords(b.Cells[order.Field])))
		})
	}
	var items []object
	for _, r := range found {
		items = append(items, t.describeRecord(r, req.Fields))
	}
	return docPage(c, items, 20, 500)
}

func (t *Table) refusesCondition(c recordCondition) bool {
	f := t.field(c.Field)
	switch {
	case f == nil || f.Type == FormulaField || c.Values == nil:
		return true
	case c.Operator == "isEmpty" || c.Operator == "isNotEmpty":
		return len(c.Values) > 0
	case f.Type == DateField:
		return !slices.Contains([]string{"is", "isGreater", "isLess"}, c.Operator) || len(c.Values) != 2 || c.Values[0] != "ExactDate"
	default:
		operators := []string{"is", "isNot", "contains", "doesNotContain", "isGreater", "isGreaterEqual", "isLess", "isLessEqual"}
		return len(c.Values) == 0 || !slices.Contains(operators, c.Operator)
	}
}

func (c recordCondition) holds(fieldType int, cell any) bool {
	if c.Operator == "isEmpty" || c.Operator == "isNotEmpty" {
		return (cell == nil) == (c.Operator == "isEmpty")
	}
	if fieldType == CheckboxField && cell == nil {
		cell = false
	}
	order := slices.Compare(cellWords(cell), c.Values)
	if number, isNumber := cell.(float64); isNumber {
		wanted, _ := strconv.ParseFloat(c.Values[len(c.Values)-1], 64)
		order = cmp.Compare(number, wanted)
		if fieldType == DateField {
			order = strings.Compare(bitableDay(number), bitableDay(wanted))
		}
	}
	contains := slices.ContainsFunc(cellWords(cell), func(word string) bool {
		return slices.Contains(c.Values, word) || (fieldType == TextField && strings.Contains(word, c.Values[0]))
	})
	filled := cell != nil
	return map[string]bool{
		"is": order == 0, "isNot": order != 0, "contains": contains, "doesNotContain": !contains,
		"isGreater": filled && order > 0, "isGreaterEqual": filled && order >= 0, "isLess": filled && order < 0, "isLessEqual": filled && order <= 0,
	}[c.Operator]
}

func bitableDay(millis float64) string {
	return time.UnixMilli(int64(millis)).In(time.FixedZone(BitableZone, 8*60*60)).Format(time.DateOnly)
}

// cellWords returns the values of a cell as a filter names them.
func cellWords(cell any) (words []string) {
	switch cell := cell.(type) {
	case nil:
		return nil
	case []any:
		for _, item := range cell {
			words = append(words, cellWords(item)...)
		}
		return words
	case object:
		return []string{cmp.Or(str(cell["id"]), str(cell["text"]))}
	default:
		return []string{fmt.Sprint(cell)}
	}
}
