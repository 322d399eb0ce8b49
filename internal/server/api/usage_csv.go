package api

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"gatewayd/internal/store"
)

// byteOrderMark makes Excel read a file as UTF-8, and not in the system's code page.
const byteOrderMark = "\uFEFF"

// A usageCSV is a whole usage report as a file for a spreadsheet.
type usageCSV struct {
	by     store.UsageGroup
	period periodDates
	totals []store.UsageTotal
}

func (u usageCSV) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="usage-by-%s-%s-to-%s.csv"`, u.by, u.period.From, u.period.To))
	_, _ = io.WriteString(w, byteOrderMark) // writing fails only if the client has gone
	file := csv.NewWriter(w)
	file.UseCRLF = true
	_ = file.WriteAll(u.records())
}

// records returns the header and the rows. There is no row of totals, which a sum or a pivot table would count twice.
func (u usageCSV) records() [][]string {
	header := []string{string(u.by)}
	if u.by == store.ByPerson {
		header = append(header, "name", "department", "bot")
	}
	records := [][]string{append(header, "requests", "input", "cached", "output", "cost")}
	for _, t := range u.totals {
		record := []string{textCell(t.Key)}
		if u.by == store.ByPerson {
			record = append(record, textCell(t.Name), textCell(t.Department), textCell(string(t.Bot)))
		}
		records = append(records, append(record,
			strconv.Itoa(t.Requests), strconv.Itoa(t.Input), strconv.Itoa(t.Cached), strconv.Itoa(t.Output),
			strconv.FormatFloat(t.Cost, 'f', 6, 64)))
	}
	return records
}

// textCell puts an apostrophe before a sign that would begin a formula. That may also be after
// a semicolon, a tab or a line break, at which a spreadsheet in another locale begins a new cell.
func textCell(text string) string {
	var cell strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			cell.WriteByte('\'')
		}
		cell.WriteRune(r)
		isSkipped := unicode.IsSpace(r) || r == '"'
		atStart = strings.ContainsRune(";\t\r\n", r) || (atStart && isSkipped)
	}
	return cell.String()
}
