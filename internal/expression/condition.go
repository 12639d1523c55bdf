package expression

import (
	"math"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A Condition is a predicate that only compares columns with constants, so that a database can evaluate it.
type Condition struct {
	// Operator is and, or or not, with Operands; or ==, !=, <, <=, >, >=, in, startsWith or missing, with Column and Literals.
	Operator string
	Operands []Condition
	Column   string
	Literals []Literal
}

// A Literal is a non-missing constant.
type Literal struct {
	Kind column.Kind
	Text string
}

// mirroredOperators maps each comparison to the equivalent one with swapped operands.
var mirroredOperators = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Condition returns the expression as a [Condition], or an *Error at the first part that has another form.
func (e *Expr) Condition() (Condition, error) { return e.root.toCondition() }

func (n *node) toCondition() (c Condition, err error) {
	c.Operator = n.function
	switch mirrored, isComparison := mirroredOperators[n.function]; {
	case n.kind == nameNode:
		return Condition{Operator: "==", Column: n.path[0], Literals: []Literal{{column.Boolean, "true"}}}, nil
	case n.function == "and" || n.function == "or" || n.function == "not":
		c.Operands = make([]Condition, len(n.args))
		for i := 0; i < len(n.args) && err == nil; i++ {
			c.Operands[i], err = n.args[i].toCondition()
		}
		return c, err
	case n.function == "missing" && n.args[0].kind == nameNode:
		c.Column = n.args[0].path[0]
		return c, nil
	case isComparison && n.args[0].kind != nameNode && n.args[1].kind == nameNode:
		return newCall(mirrored, n.offset, n.args[1], n.args[0]).toCondition()
	case (isComparison || n.function == "in" || n.function == "startsWith") && n.args[0].kind == nameNode:
		c.Column = n.args[0].path[0]
		c.Literals, err = n.args[1].toLiterals(n.function == "in")
		return c, err
	}
	return c, n.newConditionError()
}

func (n *node) newConditionError() *Error {
	return newErrorAt(n.offset, "`%s` does not compare a column with a constant", n).withHint("move it to a filter step")
}

func (n *node) toLiterals(isList bool) ([]Literal, error) {
	if n.contains(func(n *node) bool { return n.kind == nameNode || n.kind == refNode }) {
		return nil, n.newConditionError()
	}
	v, err := new(evaluator).eval(n)
	if err != nil {
		return nil, err
	}
	items := []value{v}
	if isList != (v.Kind == listKind) {
		return nil, newErrorAt(n.offset, "`in` requires a list, and every other comparison a single value; got `%s`", n)
	} else if isList {
		items = v.items
	}
	literals := make([]Literal, len(items))
	for i, item := range items {
		switch {
		case !isScalar(item.Kind) || item.isMissingAt(0):
			return nil, newErrorAt(n.offset, "`%s` has a missing value or a nested list", n).withHint("test for a missing value with missing(x)")
		case item.Kind != column.Integer && item.Kind != column.Number:
			literals[i] = Literal{item.Kind, Format(item.toGo())}
		case math.Abs(item.Values[0]) >= 1<<53:
			return nil, newErrorAt(n.offset, "`%s` has a number with too many digits to be exact", n).withHint("write it in quotes")
		default:
			literals[i] = Literal{item.Kind, strconv.FormatFloat(item.Values[0], 'f', -1, 64)}
		}
	}
	return literals, nil
}
