package architecture

import (
	"bytes"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// sourceTree holds the product's packages, without their tests, by import path.
type sourceTree map[string]sourcePackage

type sourcePackage struct {
	imports    map[string]string // each imported path, and a file that imports it
	hasOptions bool              // it declares settings
}

// read parses the files itself, so that it sees those of every platform and Go's test cache sees them too.
func (tree sourceTree) read(root fs.FS) error {
	return fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !holdsProduct(name):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		return tree.readFile(root, name)
	})
}

func holdsProduct(dir string) bool {
	if base := path.Base(dir); base == "testdata" || base == "node_modules" {
		return false
	}
	return dir == "." || within(dir, "cmd") || within(dir, "internal")
}

func (tree sourceTree) readFile(root fs.FS, name string) error {
	source, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return err
	}
	pkg, known := tree[module+path.Dir(name)]
	if !known {
		pkg.imports = map[string]string{}
	}
	for _, spec := range file.Imports {
		pkg.imports[strings.Trim(spec.Path.Value, "\"`")] = name
	}
	pkg.hasOptions = pkg.hasOptions || bytes.Contains(source, []byte(`mapstructure:"`))
	tree[module+path.Dir(name)] = pkg
	return nil
}

func TestImportsFollowTheComponents(t *testing.T) {
	tree := sourceTree{}
	if err := tree.read(os.DirFS("../..")); err != nil || len(tree) == 0 {
		t.Fatalf("read %d packages: %v", len(tree), err)
	}
	for from, pkg := range tree {
		if strings.HasPrefix(from, internal) && componentOf(from) == "" {
			t.Errorf("%s is in no component: add it to the table in components_test.go", from)
			continue
		}
		for to, file := range pkg.imports {
			if err := tree.judge(from, to); err != nil {
				t.Errorf("%s imports %s: %v", file, to, err)
			}
		}
	}
}

func TestJudge(t *testing.T) {
	const lark = "github.com/larksuite/oapi-sdk-go/v3/ws"
	tree := sourceTree{internal + "llm": {hasOptions: true}}
	for _, c := range []struct {
		from, to string
		allowed  bool
	}{
		{internal + "agent", internal + "llm/openai", true},
		{internal + "agent", internal + "store", false},
		{internal + "chat", internal + "transcript", false},
		{internal + "llm/openai", internal + "llm", true},
		{internal + "gateway/commands", internal + "store", true},
		{internal + "gateway", internal + "platforms/feishu", false},
		{internal + "platforms/feishu", internal + "platforms", true},
		{internal + "platforms/slack", internal + "platforms/feishu", false},
		{internal + "config", internal + "llm", true},
		{internal + "config", internal + "markdown", false},
		{internal + "platforms/feishu", lark, true},
		{internal + "platforms/feishu/api", lark, true},
		{internal + "platforms/feishu/api", internal + "markdown", false},
		{internal + "platforms/feishu/account", internal + "platforms/feishu/api", true},
		{internal + "platforms/feishu/account", lark, false},
		{internal + "gateway", "modernc.org/sqlite", false},
		{internal + "store", module + "test/needs", false},
		{module + "cmd/gatewayd", internal + "store", true},
		{module + "cmd/gatewayd", lark, false},
		{module + "cmd/gatewayd", module + "test/model", false},
	} {
		if err := tree.judge(c.from, c.to); (err == nil) != c.allowed {
			t.Errorf("%s importing %s: got %v, want allowed=%v", c.from, c.to, err, c.allowed)
		}
	}
}
