package drive

// The types of block that are treated by number. All others are known by the member that they have.
const (
	blockText           = 2
	blockDivider        = 22
	blockQuoteContainer = 34
	blockCallout        = 19
)

// block is one block of a document. Besides its place in the tree it has one member, which is named after its type.
// Fields that Feishu gives but refuses to take, such as a table's merge_info, are left out on purpose.
type block struct {
	ID       string   `json:"block_id"`
	Type     int      `json:"block_type"`
	Children []string `json:"children,omitempty"`

	Page     *richText `json:"page,omitempty"`
	Text     *richText `json:"text,omitempty"`
	Heading1 *richText `json:"heading1,omitempty"`
	Heading2 *richText `json:"heading2,omitempty"`
	Heading3 *richText `json:"heading3,omitempty"`
	Heading4 *richText `json:"heading4,omitempty"`
	Heading5 *richText `json:"heading5,omitempty"`
	Heading6 *richText `json:"heading6,omitempty"`
	Heading7 *richText `json:"heading7,omitempty"`
	Heading8 *richText `json:"heading8,omitempty"`
	Heading9 *richText `json:"heading9,omitempty"`
	Bullet   *richText `json:"bullet,omitempty"`
	Ordered  *richText `json:"ordered,omitempty"`
	Code     *richText `json:"code,omitempty"`
	Quote    *richText `json:"quote,omitempty"`
	Equation *richText `json:"equation,omitempty"`
	Todo     *richText `json:"todo,omitempty"`

	Divider        *struct{} `json:"divider,omitempty"`
	Callout        *struct{} `json:"callout,omitempty"`
	QuoteContainer *struct{} `json:"quote_container,omitempty"`
	TableCell      *struct{} `json:"table_cell,omitempty"`
	Table          *table    `json:"table,omitempty"`

	Sheet         *embedded `json:"sheet,omitempty"`
	Bitable       *embedded `json:"bitable,omitempty"`
	ReferenceBase *embedded `json:"reference_base,omitempty"`
	File          *embedded `json:"file,omitempty"`
	Board         *embedded `json:"board,omitempty"`
	Image         *image    `json:"image,omitempty"`
	LinkPreview   *link     `json:"link_preview,omitempty"`
	Iframe        *struct {
		Component link `json:"component"`
	} `json:"iframe,omitempty"`
	ReferenceSynced *struct {
		Document string `json:"source_document_id"`
		Block    string `json:"source_block_id"`
	} `json:"reference_synced,omitempty"`
}

func (b *block) headings() []*richText {
	return []*richText{b.Heading1, b.Heading2, b.Heading3, b.Heading4, b.Heading5, b.Heading6, b.Heading7, b.Heading8, b.Heading9}
}

// richText returns the block's own text, or nil if it is of a type that has none.
func (b *block) richText() *richText {
	for _, text := range append(b.headings(), b.Page, b.Text, b.Bullet, b.Ordered, b.Code, b.Quote, b.Equation, b.Todo) {
		if text != nil {
			return text
		}
	}
	return nil
}

// table has its cells as its block's children, row by row.
type table struct {
	Property struct {
		Rows      int   `json:"row_size"`
		Columns   int   `json:"column_size"`
		Widths    []int `json:"column_width,omitempty"`
		HeaderRow bool  `json:"header_row,omitempty"`
	} `json:"property"`
}

// embedded refers to content that is kept outside the document's blocks.
// The token of a sheet or a Bitable is that of the whole, an underscore, and the id of a tab or table.
type embedded struct {
	Token string `json:"token"`
	Name  string `json:"name"`
	View  string `json:"view_id"`
}

type image struct {
	Caption struct {
		Content string `json:"content"`
	} `json:"caption"`
}

// link has a percent-encoded URL.
type link struct {
	URL string `json:"url"`
}

type richText struct {
	Style struct {
		Align    int    `json:"align,omitempty"`
		Done     bool   `json:"done,omitempty"`
		Language int    `json:"language,omitempty"`
		Sequence string `json:"sequence,omitempty"` // the number of a list's item, or "auto"
	} `json:"style,omitzero"`
	Elements []element `json:"elements"`
}

// element is a piece of a block's text. One of its fields is set.
type element struct {
	Run         *textRun    `json:"text_run,omitempty"`
	Equation    *textRun    `json:"equation,omitempty"`
	Document    *titledLink `json:"mention_doc,omitempty"`
	LinkPreview *titledLink `json:"link_preview,omitempty"`
	Person      *person     `json:"mention_user,omitempty"`
	File        *struct{}   `json:"file,omitempty"`
	Reminder    *struct {
		Millis   string `json:"expire_time"`
		WholeDay bool   `json:"is_whole_day"`
	} `json:"reminder,omitempty"`
}

type person struct {
	ID string `json:"user_id"`
}

type titledLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

type textRun struct {
	Content string   `json:"content"`
	Style   runStyle `json:"text_element_style,omitzero"`
}

type runStyle struct {
	Bold          bool `json:"bold,omitempty"`
	Italic        bool `json:"italic,omitempty"`
	Strikethrough bool `json:"strikethrough,omitempty"`
	Underline     bool `json:"underline,omitempty"`
	Code          bool `json:"inline_code,omitempty"`
	Link          link `json:"link,omitzero"`
}

// tree holds blocks by id.
type tree map[string]*block

func newTree(blocks []*block) tree {
	t := tree{}
	for _, b := range blocks {
		if b != nil {
			t[b.ID] = b
		}
	}
	return t
}

// take removes a block from the tree and returns it, or nil. Walking by take ends even if the blocks form a cycle.
func (t tree) take(id string) *block {
	b := t[id]
	delete(t, id)
	return b
}
