package drive

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Input is what a person or a model gives for one field: a plain value, a list of them, or nothing.
type Input []string

// UnmarshalJSON accepts a [Value] or a list of them.
func (in *Input) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	var values []Value
	err := json.Unmarshal(data, &values)
	*in = nil
	for _, v := range values {
		if strings.TrimSpace(v.Text) != "" {
			*in = append(*in, v.Text)
		}
	}
	return err
}

// Converter turns plain values into the forms that a table's fields take.
type Converter struct {
	// Zone is that of a date that has no offset.
	Zone *time.Location
	// FindPerson returns the open_id and the name of the one person whom a name or an id stands for.
	FindPerson func(name string) (id, fullName string, err error)
}

// Cell is a value that is ready to be written.
type Cell struct {
	JSON json.RawMessage
	// Shown is the value as a person would read it. It is empty if the cell is cleared.
	Shown string
}

// Cell converts a value for a field. It refuses an option that the field lacks, because Feishu would create it.
func (c Converter) Cell(f Field, in Input) (Cell, error) {
	if !f.Writable() {
		return Cell{}, invalid("the field %q cannot be written: it is of the type %s", f.Name, f.Kind())
	}
	if len(in) == 0 {
		return Cell{JSON: json.RawMessage("null")}, nil
	}
	value, shown, err := c.convert(f, in)
	if err != nil {
		return Cell{}, fmt.Errorf("field %q: %w", f.Name, err)
	}
	encoded, err := json.Marshal(value)
	return Cell{JSON: encoded, Shown: shown}, err
}

func (c Converter) convert(f Field, in Input) (value any, shown string, err error) {
	switch f.Type {
	case fieldMultiSelect:
		names, err := f.options(in)
		return names, strings.Join(names, ", "), err
	case fieldPerson:
		if len(in) > 1 && !f.Property.Multiple {
			return nil, "", Invalid("it takes only one person")
		}
		return c.people(in)
	case fieldRelation, fieldTwoWay:
		return in, strings.Join(in, ", "), nil
	}
	if len(in) > 1 {
		return nil, "", Invalid("it takes one value, not a list")
	}
	text := strings.TrimSpace(in[0])
	switch f.Type {
	case fieldNumber:
		number, err := parseNumber(text)
		return number, strconv.FormatFloat(number, 'f', -1, 64), err
	case fieldSelect:
		names, err := f.options(in)
		return strings.Join(names, ""), strings.Join(names, ""), err
	case fieldDate:
		date, err := parseDate(text, c.Zone)
		return date.UnixMilli(), c.showDate(date), err
	case fieldCheckbox:
		checked, err := parseCheckbox(text)
		return checked, map[bool]string{true: "☑", false: "☐"}[checked], err
	case fieldLink:
		return parseLinkCell(text)
	default:
		return in[0], in[0], nil
	}
}

// showDate names the zone of a time of day, since the table's may not be the reader's.
func (c Converter) showDate(date time.Time) string {
	text := dateText(date.In(c.Zone))
	if len(text) > len(time.DateOnly) {
		text += " (" + c.Zone.String() + ")"
	}
	return text
}

// options returns the field's own spelling of each option.
func (f Field) options(in Input) (names []string, err error) {
	for _, name := range in {
		o, err := choose("option", name, f.Property.Options, func(o option) (string, string) { return o.Name, "" })
		if err != nil {
			return nil, fmt.Errorf("%w. Only a person can add one, in Feishu", err)
		}
		names = append(names, o.Name)
	}
	return names, nil
}

type personCell struct {
	ID string `json:"id"`
}

func (c Converter) people(in Input) (people []personCell, shown string, err error) {
	var names []string
	for _, name := range in {
		id, fullName, err := c.FindPerson(name)
		if err != nil {
			return nil, "", err
		}
		people = append(people, personCell{ID: id})
		names = append(names, fullName)
	}
	return people, strings.Join(names, ", "), nil
}

var (
	groupedNumber = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d+)?$`)
	markdownLink  = regexp.MustCompile(`^\[(.+)\]\((\S+)\)$`)
)

// parseNumber also accepts a currency sign, commas between thousands, and a percentage.
func parseNumber(text string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimLeft(text, "$¥￥€£ "), "%")
	if groupedNumber.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	if percent {
		digits += "e-2"
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, invalid("%.100q is not a number", text)
	}
	return number, nil
}

func parseDate(text string, zone *time.Location) (time.Time, error) {
	normal := strings.NewReplacer("/", "-", "T", " ").Replace(text)
	for _, layout := range []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2 15:04Z07:00", "2006-1-2 15:04:05Z07:00"} {
		if date, err := time.ParseInLocation(layout, normal, zone); err == nil {
			return date, nil
		}
	}
	return time.Time{}, invalid("%.100q is not a date such as 2027-03-05 or 2027-03-05 14:30", text)
}

func parseCheckbox(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "1", "是":
		return true, nil
	case "false", "no", "0", "否":
		return false, nil
	default:
		return false, invalid("%.100q is neither true nor false", text)
	}
}

type linkCell struct {
	Text string `json:"text"`
	Link string `json:"link"`
}

func parseLinkCell(text string) (linkCell, string, error) {
	cell := linkCell{Text: text, Link: text}
	if match := markdownLink.FindStringSubmatch(text); match != nil {
		cell = linkCell{Text: match[1], Link: match[2]}
	}
	if address, err := url.Parse(cell.Link); err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		return linkCell{}, "", invalid("%.100q is not a link that begins with https://", text)
	}
	return cell, text, nil
}

// Condition is one test of a [Filter].
type Condition struct {
	Field    string `json:"field_name"`
	Operator string `json:"operator"`
	// Values is never nil, because Feishu wants an empty list even for a test that has no value.
	Values []string `json:"value"`
}

// Condition converts a test of a field. The operator is one of Feishu's. A date is compared by its day.
func (c Converter) Condition(f Field, operator string, in Input) (Condition, error) {
	condition := Condition{Field: f.Name, Operator: operator, Values: []string{}}
	var err error
	switch {
	case f.Type == fieldFormula || f.Type == fieldLookup:
		err = Invalid("Feishu cannot filter by a formula or a lookup")
	case operator == "isEmpty" || operator == "isNotEmpty":
	case len(in) == 0:
		err = Invalid("the test needs a value")
	case isDate(f.Type):
		condition.Operator, condition.Values, err = c.dateTest(operator, in[0])
	default:
		condition.Values, err = c.testValues(f, in)
	}
	if err != nil {
		return Condition{}, fmt.Errorf("field %q: %w", f.Name, err)
	}
	return condition, nil
}

// dateTest moves the day by one where Feishu has no operator that includes it.
func (c Converter) dateTest(operator, text string) (_ string, values []string, err error) {
	date, err := parseDate(strings.TrimSpace(text), c.Zone)
	switch operator {
	case "is", "isGreater", "isLess":
	case "isGreaterEqual":
		operator = "isGreater"
		date = date.AddDate(0, 0, -1)
	case "isLessEqual":
		operator = "isLess"
		date = date.AddDate(0, 0, 1)
	default:
		return "", nil, invalid("a date cannot be tested with %s", operator)
	}
	return operator, []string{"ExactDate", strconv.FormatInt(date.UnixMilli(), 10)}, err
}

func (c Converter) testValues(f Field, in Input) (values []string, err error) {
	switch f.Type {
	case fieldSelect, fieldMultiSelect:
		if len(f.Property.Options) > 0 { // options that come from another table are not listed
			return f.options(in)
		}
	case fieldPerson, fieldCreator, fieldModifier:
		people, _, err := c.people(in)
		for _, p := range people {
			values = append(values, p.ID)
		}
		return values, err
	case fieldNumber:
		number, err := parseNumber(in[0])
		return []string{strconv.FormatFloat(number, 'f', -1, 64)}, err
	case fieldCheckbox:
		checked, err := parseCheckbox(in[0])
		return []string{strconv.FormatBool(checked)}, err
	}
	return in, nil
}
