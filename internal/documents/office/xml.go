package office

import (
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxDepth bounds the nesting of elements, and so the recursion of the readers. Tables within text boxes reach about 60.
const maxDepth = 256

// A node is an XML element, known by its local name, since the format has several namespaces for the same elements.
// Its methods accept nil, which stands for an element that is absent.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	text     string // of an element without children
}

// parse reads a whole part.
func (a *archive) parse(name string) (*node, error) {
	return a.stream(name, "", nil)
}

// parseOptional is parse for a part that may be absent.
func (a *archive) parseOptional(name string) (*node, error) {
	if a.parts[partKey(name)] == nil {
		return nil, nil
	}
	return a.parse(name)
}

// stream reads a part. It passes each child of the element named parent to visit, and does not keep it.
func (a *archive) stream(name, parent string, visit func(*node) error) (*node, error) {
	part, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	decoder := newDecoder(part)
	var open []*node
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) == maxDepth {
				return nil, errors.New("its elements are nested too deeply")
			}
			open = append(open, &node{name: token.Name.Local, attrs: token.Attr})
			text.Reset()
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			n := open[len(open)-1]
			open = open[:len(open)-1]
			if len(n.children) == 0 {
				n.text = text.String()
			}
			if len(open) == 0 {
				return n, nil
			}
			outer := open[len(open)-1]
			if outer.name != parent {
				outer.children = append(outer.children, n)
			} else if err := visit(n); err != nil {
				return nil, err
			}
		}
	}
}

// rootName returns the name of a part's outermost element.
func (a *archive) rootName(name string) (string, error) {
	part, err := a.open(name)
	if err != nil {
		return "", err
	}
	defer part.Close()
	decoder := newDecoder(part)
	for {
		token, err := decoder.Token()
		if err != nil {
			return "", err
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local, nil
		}
	}
}

func newDecoder(part io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(part)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}

// at follows a path of names, taking the first child with each.
func (n *node) at(path ...string) *node {
	for _, name := range path {
		var next *node
		for child := range n.each(name) {
			next = child
			break
		}
		n = next
	}
	return n
}

// each yields the children with this name.
func (n *node) each(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, child := range n.elements() {
			if child.name == name && !yield(child) {
				return
			}
		}
	}
}

// elements returns the children. Of the alternatives for newer and older programs, which hold the same text, it returns the first.
func (n *node) elements() []*node {
	switch {
	case n == nil:
		return nil
	case n.name == "AlternateContent":
		return n.children[:min(1, len(n.children))]
	}
	return n.children
}

// find returns the elements with this name at any depth, without those inside one that was found.
func (n *node) find(name string) (found []*node) {
	for _, child := range n.elements() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.find(name)...)
		}
	}
	return found
}

// textOf joins the texts of the elements with this name at any depth.
func (n *node) textOf(name string) string {
	var text strings.Builder
	for _, element := range n.find(name) {
		text.WriteString(element.text)
	}
	return text.String()
}

func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	for _, attr := range n.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// link returns the relationship id in an attribute. Some elements also have a plain attribute of the same name.
func (n *node) link(name string) string {
	if n == nil {
		return ""
	}
	for _, attr := range n.attrs {
		if attr.Name.Local == name && attr.Name.Space != "" {
			return attr.Value
		}
	}
	return ""
}

// number returns an attribute as a number, or fallback if it is not one.
func (n *node) number(name string, fallback int) int {
	value, err := strconv.Atoi(n.attr(name))
	if err != nil {
		return fallback
	}
	return value
}

// isOn reports whether one of Word's switches, such as <w:vanish/>, is present and not turned off.
func (n *node) isOn() bool { return n != nil && !isFalse(n.attr("val")) }

func isTrue(value string) bool  { return value == "1" || value == "true" || value == "on" }
func isFalse(value string) bool { return value == "0" || value == "false" || value == "off" }
