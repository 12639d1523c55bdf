package expression

import (
	"cmp"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/phenoloom/phenoloom/internal/suggest"
)

// A lowerer converts expr's syntax tree to nodes, in which every operator is a call.
// It recounts the nodes, because expr shares the b of a < b < c between two parents, and
// nesting that would double the work at each level.
type lowerer struct {
	nodeCount, nodeLimit, depth int
	constants                   evaluator // evaluates the arguments of col
}

var operatorSynonyms = map[string]string{"&&": "and", "||": "or", "^": "**"}

func (l *lowerer) lower(tree ast.Node) (*node, error) {
	offset := tree.Location().From
	l.nodeCount++
	l.depth++
	defer func() { l.depth-- }()
	if l.nodeCount > l.nodeLimit || l.depth > maxDepth {
		return nil, newTooLargeError(offset)
	}
	switch t := tree.(type) {
	case *ast.NilNode:
		return &node{offset: offset}, nil
	case *ast.BoolNode:
		return &node{offset: offset, constant: t.Value}, nil
	case *ast.IntegerNode:
		return &node{offset: offset, constant: t.Value}, nil
	case *ast.FloatNode:
		return &node{offset: offset, constant: t.Value}, nil
	case *ast.StringNode:
		return &node{offset: offset, constant: t.Value}, nil
	case *ast.IdentifierNode, *ast.MemberNode:
		return l.lowerPath(tree)
	case *ast.UnaryNode:
		op := map[string]string{"-": negateOp, "+": plusOp, "!": "not", "not": "not"}[t.Operator]
		return l.lowerCall(op, offset, t.Node)
	case *ast.BinaryNode:
		return l.lowerBinary(t)
	case *ast.ConditionalNode:
		return l.lowerCall(ifOp, t.Cond.Location().From, t.Cond, t.Exp1, t.Exp2)
	case *ast.ArrayNode:
		return l.lowerCall(listOp, offset, t.Nodes...)
	case *ast.MapNode:
		return l.lowerMap(t)
	case *ast.SliceNode:
		return l.lowerCall(sliceOp, offset, t.Node, nilNodeIfAbsent(t.From), nilNodeIfAbsent(t.To))
	case *ast.CallNode:
		return l.lowerFunction(t)
	case *ast.VariableDeclaratorNode, *ast.SequenceNode:
		return nil, newErrorAt(offset, "let and ; are not supported in an expression").
			withHint("derive the inner value as a separate column")
	}
	return nil, newErrorAt(offset, "this part of expr's syntax is not available in a study")
}

func nilNodeIfAbsent(tree ast.Node) ast.Node {
	if tree == nil {
		return &ast.NilNode{}
	}
	return tree
}

func (l *lowerer) lowerCall(function string, offset int, trees ...ast.Node) (*node, error) {
	args := make([]*node, len(trees))
	for i, tree := range trees {
		var err error
		if args[i], err = l.lower(tree); err != nil {
			return nil, err
		}
	}
	return newCall(function, offset, args...).resolveColumn(&l.constants)
}

// lowerBinary rewrites x == nil as missing(x). By SQL's rule it would be unknown on
// every row, which is never intended.
func (l *lowerer) lowerBinary(t *ast.BinaryNode) (*node, error) {
	op, offset := cmp.Or(operatorSynonyms[t.Operator], t.Operator), t.Location().From
	tested, other := t.Left, t.Right
	if _, ok := tested.(*ast.NilNode); ok {
		tested, other = other, tested
	}
	if _, ok := other.(*ast.NilNode); !ok || op != "==" && op != "!=" {
		return l.lowerCall(op, offset, t.Left, t.Right)
	}
	test, err := l.lowerCall("missing", offset, tested)
	if err != nil || op == "==" {
		return test, err
	}
	return newCall("not", offset, test), nil
}

// lowerPath lowers a name and the members that follow it.
func (l *lowerer) lowerPath(tree ast.Node) (*node, error) {
	member, ok := tree.(*ast.MemberNode)
	if !ok {
		return &node{kind: nameNode, offset: tree.Location().From, path: []string{tree.(*ast.IdentifierNode).Value}}, nil
	}
	index, err := l.lowerCall(indexOp, member.Location().From, member.Node, member.Property)
	if err != nil {
		return nil, err
	}
	receiver := index.args[0]
	key, isLiteral := index.args[1].constant.(string)
	root, isIdentifier := member.Node.(*ast.IdentifierNode)
	isRoot := isIdentifier && slices.Contains(refRoots, root.Value)
	switch {
	case isLiteral && (isRoot || receiver.kind == refNode):
		return &node{kind: refNode, offset: receiver.offset, path: append(receiver.path, unmaskHyphens(key))}, nil
	case isRoot:
		return nil, newErrorAt(index.offset, "the name after %s must be a literal", root.Value).
			withHint("put the choices in one parameter and index that, as in params.limits[sweep.lab]")
	case isLiteral && receiver.kind == nameNode:
		return &node{kind: nameNode, offset: receiver.offset, path: []string{receiver.path[0] + "." + key}}, nil
	}
	return index, nil
}

func (l *lowerer) lowerMap(t *ast.MapNode) (*node, error) {
	var parts []ast.Node
	for _, entry := range t.Pairs {
		pair := entry.(*ast.PairNode)
		parts = append(parts, pair.Key, pair.Value)
	}
	return l.lowerCall(mapOp, t.Location().From, parts...)
}

// foreignFunctions maps function names of other languages to their equivalents.
var foreignFunctions = map[string]string{
	"is.na": "missing(x)", "isna": "missing(x)", "isnull": "missing(x)",
	"ifelse": "condition ? a : b", "coalesce": "a ?? b", "c": "a list as [1, 2]",
	"ln": "log(x)", "pow": "x ** y", "cut": "bands(x, [18, 65])", "factor": "category(x)",
	"as.numeric": "float(x)", "number": "float(x)", "text": "string(x)",
	"first": "baseline(x), or list[0]", "count": "subject_count(x), or len(list)",
	"now":   `a fixed date, as in date("2024-01-31"), so that results are reproducible`,
	"today": `a fixed date, as in date("2024-01-31"), so that results are reproducible`,
}

func (l *lowerer) lowerFunction(t *ast.CallNode) (*node, error) {
	name, offset := t.Callee.String(), t.Location().From
	f, ok := functions[name]
	if !ok || f.usage == "" {
		return nil, newUnknownFunctionError(name, offset)
	}
	if n := len(t.Arguments); n < f.minArgs || n > f.maxArgs {
		return nil, newErrorAt(offset, "%s cannot take %s", name, formatCount(n, "argument")).withHint("write %s", f.usage)
	}
	return l.lowerCall(name, offset, t.Arguments...)
}

func newUnknownFunctionError(name string, offset int) *Error {
	e := newErrorAt(offset, "unknown function %s", name)
	if equivalent, ok := foreignFunctions[name]; ok {
		return e.withHint("write %s", equivalent)
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(name string) bool {
		return functions[name].usage == ""
	})
	if near, ok := suggest.FindNearest(name, known); ok {
		return e.withHint("did you mean %s?", functions[near].usage)
	}
	return e.withHint(`if it is part of a column's name, write the full name as in col("Age (years)")`)
}
