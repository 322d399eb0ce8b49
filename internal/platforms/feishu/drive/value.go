package drive

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// maxExactDigits is how many digits of a whole number a sheet keeps.
const maxExactDigits = 15

// Value is a text, a number or nothing, for one cell. It can never be the object that Feishu takes for a formula or a mention.
type Value struct {
	Text     string
	IsNumber bool
}

// UnmarshalJSON accepts a string, a number, a boolean or null. A number too long to be kept exactly, such as an id, becomes text.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	switch data[0] {
	case '{', '[':
		return errors.New("a value must be a string, a number, a boolean or null")
	case '"', 'n':
		return json.Unmarshal(data, &v.Text)
	case 't', 'f':
		v.Text = string(data)
	default:
		v.Text = string(data)
		v.IsNumber = len(strings.TrimPrefix(v.Text, "-")) <= maxExactDigits || strings.ContainsAny(v.Text, ".eE")
	}
	return nil
}

// MarshalJSON gives a number or a string.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsNumber {
		return json.Marshal(json.Number(v.Text))
	}
	return json.Marshal(v.Text)
}

// richValue has the fields of all the objects that a cell of a sheet or a Bitable can hold.
type richValue struct {
	Type    json.RawMessage `json:"type"` // a string in a part of a text, and a number in the result of a formula
	Text    string          `json:"text"`
	Link    string          `json:"link"`
	Name    string          `json:"name"`
	Address string          `json:"full_address"`
	Records []string        `json:"link_record_ids"`
	Value   json.RawMessage `json:"value"`
	Values  json.RawMessage `json:"values"`
}

// valueText returns any cell of a sheet or a Bitable as text.
func valueText(raw json.RawMessage) string {
	if len(raw) == 0 {
		return ""
	}
	// The answer that holds raw was valid JSON, so only a field of an unexpected type can fail. It then stays empty.
	switch raw[0] {
	case '"', 'n':
		var text string
		_ = json.Unmarshal(raw, &text)
		return text
	case '[':
		var parts []json.RawMessage
		_ = json.Unmarshal(raw, &parts)
		return listText(parts)
	case '{':
		var v richValue
		_ = json.Unmarshal(raw, &v)
		return cmp.Or(hyperlink(v.Text, v.Link), v.Name, v.Address, strings.Join(v.Records, ", "), valueText(v.Value), valueText(v.Values))
	}
	if number, err := strconv.ParseFloat(string(raw), 64); err == nil && strings.ContainsAny(string(raw), "eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return string(raw)
}

// listText joins the parts of one text with nothing, and several values with commas.
func listText(parts []json.RawMessage) string {
	separator := ", "
	var texts []string
	for _, part := range parts {
		var v richValue
		if json.Unmarshal(part, &v) == nil && v.Type != nil && v.Text != "" {
			separator = ""
		}
		texts = append(texts, valueText(part))
	}
	return strings.Join(texts, separator)
}
