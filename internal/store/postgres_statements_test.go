package store

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// constants are a package's string constants, by name.
type constants map[string]ast.Expr

// fold gives the value of an expression that joins only literals and constants.
func (c constants) fold(node ast.Node) (text string, constant bool) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(node.Value)
		return text, err == nil
	case *ast.Ident:
		return c.fold(c[node.Name])
	case *ast.BinaryExpr:
		left, leftOK := c.fold(node.X)
		right, rightOK := c.fold(node.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

// sharedStatements finds the constant statements that are passed to a call or listed in a slice, outside the files of one engine.
func sharedStatements(t *testing.T) (found []string) {
	oneEngine := regexp.MustCompile(`^(sqlite|postgres|copy|snapshot|faults)|_test\.go$`)
	statement := regexp.MustCompile(`^\s*(SELECT|INSERT|UPDATE|DELETE|WITH)\s`)
	names, err := filepath.Glob("*.go")
	check(t, err)
	known := constants{}
	var arguments []ast.Expr
	for _, name := range names {
		if oneEngine.MatchString(name) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		check(t, err)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				for i, value := range node.Values {
					known[node.Names[i].Name] = value
				}
			case *ast.CallExpr:
				arguments = append(arguments, node.Args...)
			case *ast.CompositeLit:
				arguments = append(arguments, node.Elts...)
			}
		}
	}
	for _, argument := range arguments {
		if text, constant := known.fold(argument); constant && statement.MatchString(text) {
			found = append(found, text)
		}
	}
	return found
}

// Preparing each statement catches one that only SQLite understands, even if no other test of this package runs it.
func TestPostgresUnderstandsEveryStatement(t *testing.T) {
	db := openURL(t, server.Database(t)).engine.(*postgres).writes
	statements := sharedStatements(t)
	if len(statements) < 30 {
		t.Fatalf("found only %d statements", len(statements))
	}
	for _, statement := range statements {
		prepared, err := db.PrepareContext(t.Context(), skipLocked(statement))
		if err != nil {
			t.Errorf("%v\n%s", err, statement)
			continue
		}
		check(t, prepared.Close())
	}
}
