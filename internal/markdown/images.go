package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// TakeImages offers take the target of each image that is not on the web, in order. An image that take accepts is
// replaced with its label. Everything else, code included, is left as it is.
func TakeImages(source string, take func(target string) bool) string {
	if !strings.Contains(source, "![") {
		return source
	}
	r, document := newLinkRewriter(source)
	walk(document, func(node ast.Node) {
		image, ok := node.(*ast.Image)
		if !ok || isWeb(image.Destination) || !take(Unescape(image.Destination)) {
			return
		}
		r.replaceWithText(image, image.Pos()+len("!["), nil, nil)
	})
	return r.apply()
}
