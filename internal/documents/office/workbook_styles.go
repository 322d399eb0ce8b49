package office

import (
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formatCondition matches a condition in a number format, such as [>=10000].
var formatCondition = regexp.MustCompile(`\[[<>=]`)

// correctNumberFormats replaces those of a workbook's number formats under which a cell would read as another number.
func correctNumberFormats(workbook *excelize.File) {
	if workbook.Styles == nil || workbook.Styles.NumFmts == nil {
		return
	}
	for _, format := range workbook.Styles.NumFmts.NumFmt {
		format.FormatCode = correctNumberFormat(format.FormatCode)
	}
}

func correctNumberFormat(code string) string {
	if formatCondition.MatchString(code) { // the library ignores conditions, and would show 500 as 0.0M
		return "General"
	}
	// The second section is for negative numbers, and some of Excel's own mark them by colour alone.
	positive, rest, _ := strings.Cut(code, ";")
	negative, _, _ := strings.Cut(rest, ";")
	if strings.Contains(strings.ToLower(negative), "[red]") && !formatSign.MatchString(negative) {
		return positive + `;\-` + rest
	}
	return code
}

// formatSign matches a minus or a bracket in a number format, other than the minus in a currency such as [$¥-804].
var formatSign = regexp.MustCompile(`^(\[[^\]]*\]|[^\[])*[-(]`)

// struckStyles returns the set of a workbook's cell styles that strike their text through.
func struckStyles(styles *node) map[int]bool {
	fonts := styles.at("fonts").find("font")
	struck := map[int]bool{}
	for i, style := range styles.at("cellXfs").find("xf") {
		font := style.number("fontId", 0)
		if 0 <= font && font < len(fonts) && fonts[font].at("strike").isOn() {
			struck[i] = true
		}
	}
	return struck
}
