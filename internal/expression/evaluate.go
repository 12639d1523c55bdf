package expression

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
)

// Frame is the table on which an expression is evaluated.
type Frame struct {
	Len      int
	FirstRow int                              // the index of the first row, if the frame is a batch of a table
	Column   func(name string) *column.Column // returns nil if there is no such column
	Subject  []int32                          // a code for each row's subject, -1 if missing; nil if the table has none
	Order    *column.Column                   // orders the rows of a subject; may be nil
}

// Result is an expression's value on every row.
type Result struct {
	column.Column
	// UndefinedCount is the number of rows that are missing because of an undefined operation,
	// such as 1/0 or log(0). It excludes rows for which the expression supplies a fallback value.
	UndefinedCount int
	// Warnings lists likely errors, such as a comparison with a level that the
	// category does not have. They quote the expression, never the data.
	Warnings []string
}

// EvaluateScalar evaluates the expression once, and returns nil (missing), a bool, an int, a
// float64, a string, a []any or a map[string]any. Names are read through lookup,
// which may be nil.
func (e *Expr) EvaluateScalar(lookup func(name string) (any, bool)) (any, error) {
	if e.root.kind == constantNode {
		return e.root.constant, nil
	}
	v, err := (&evaluator{lookupMetric: lookup}).eval(e.root)
	if err != nil {
		return nil, err
	}
	return v.toGo(), nil
}

// EvaluateRows evaluates the expression on every row of f, one column at a time.
// A choice among string literals yields a Category, with the levels in order of appearance.
func (e *Expr) EvaluateRows(f Frame) (Result, error) {
	return (&evaluator{frame: &f}).evaluateRows(e.root)
}

func (ev *evaluator) evaluateRows(root *node) (Result, error) {
	v, err := ev.eval(root)
	if err != nil {
		return Result{}, err
	}
	if !isScalar(v.Kind) {
		return Result{}, newErrorAt(root.offset, "`%s` is %s, but each row requires one value", root, kindDescriptions[v.Kind])
	}
	v = v.broadcast(ev.frame.Len)
	if v.Kind == column.Text && v.isLiteral {
		v.Kind = column.Category
	}
	result := Result{Column: v.Column, Warnings: ev.warnings}
	for _, isUndefined := range v.undefined {
		if isUndefined {
			result.UndefinedCount++
		}
	}
	return result, nil
}

// IsRowWise reports whether evaluating batches of a table gives the same values and levels as evaluating it at once.
// sample is one row of that table.
func (e *Expr) IsRowWise(sample Frame) bool {
	ev := &evaluator{frame: &sample}
	_, _ = ev.eval(e.root) // an error recurs in the evaluation of the table
	return !e.IsPerSubject() && !ev.hasLevelsFromRows
}

// levelMappings lists the functions whose levels depend only on constants and on the levels of their arguments.
var levelMappings = []string{"lower", "upper", "trim", "replace", "bands", "??", ifOp, sliceOp}

// An evaluator is the state of one evaluation.
type evaluator struct {
	frame         *Frame // nil for a single value
	lookupMetric  func(name string) (any, bool)
	ignoresLevels bool // the frame has only the kinds of its columns
	itemCount     int  // list items built so far
	warnings      []string
	groupsByScope map[scope]column.Groups // built on first use
	// hasLevelsFromRows is set if the levels of an intermediate value may depend on which rows the frame has.
	hasLevelsFromRows bool
}

func (ev *evaluator) eval(n *node) (value, error) {
	switch n.kind {
	case constantNode:
		return fromGo(n.constant, n.offset)
	case nameNode:
		return ev.lookupName(n.path[0], n.offset)
	case refNode:
		return value{}, newErrorAt(n.offset, "%s has no value in this context", n)
	}
	f := functions[n.function]
	c := &call{evaluator: ev, node: n, args: make([]value, 0, len(n.args))}
	for _, arg := range n.args {
		v, err := ev.eval(arg)
		if err != nil {
			return value{}, err
		}
		c.args = append(c.args, v)
		if len(c.args) == 1 && !v.isPerRow {
			if result, ok, err := c.shortCircuit(); ok {
				return result, err
			}
		}
	}
	out, err := f.evaluate(c)
	if err != nil {
		return value{}, err
	}
	if out.isPerRow && out.Kind.IsDictionaryEncoded() && !slices.Contains(levelMappings, n.function) {
		ev.hasLevelsFromRows = true
	}
	if !f.selectsArgument && isScalar(out.Kind) {
		out.inheritUndefined(c.args)
	}
	if f.absorbsUndefined {
		for row, isUndefined := range out.undefined {
			out.undefined[row] = isUndefined && out.isMissingAt(row)
		}
	}
	return out, nil
}

// shortCircuit evaluates a call whose constant first argument determines which other
// arguments are needed, so that len(list) > 0 ? list[0] : 1 is safe.
func (c *call) shortCircuit() (result value, ok bool, err error) {
	first := c.args[0]
	switch op := c.node.function; {
	case op == "??" && !first.isMissingAt(0),
		op == "and" && first.toGo() == false,
		op == "or" && first.toGo() == true:
		return first, true, nil
	case op == "??" && first.Kind == nilKind, op == ifOp && first.toGo() == true:
		result, err = c.eval(c.node.args[1])
		return result, true, err
	case op == ifOp && first.toGo() == false:
		result, err = c.eval(c.node.args[2])
		return result, true, err
	}
	return value{}, false, nil
}

func (v *value) inheritUndefined(args []value) {
	for i := range args {
		arg := &args[i]
		v.inheritUndefined(arg.items)
		if arg.undefined == nil {
			continue
		}
		for row := range v.rowCount() {
			if arg.isUndefinedAt(row) {
				v.markUndefined(row)
			}
		}
	}
}

// foreignConstants maps constants of R, SQL and Python to their equivalents.
var foreignConstants = map[string]string{
	"NA": "nil", "NULL": "nil", "null": "nil", "None": "nil",
	"TRUE": "true", "True": "true", "FALSE": "false", "False": "false",
}

func (ev *evaluator) lookupName(name string, offset int) (value, error) {
	e := newErrorAt(offset, "unknown name %q", name)
	switch {
	case ev.frame != nil:
		if c := ev.frame.Column(name); c != nil {
			return value{Column: *c, isPerRow: true}, nil
		}
		e = newErrorAt(offset, "unknown column %q", name)
	case ev.lookupMetric != nil:
		if x, ok := ev.lookupMetric(name); ok {
			return fromGo(x, offset)
		}
	}
	if equivalent, ok := foreignConstants[name]; ok {
		return value{}, e.withHint("write %s", equivalent)
	}
	return value{}, e.withHint("if it is meant as text, put it in quotes")
}

// A call is a function applied to its evaluated arguments.
type call struct {
	*evaluator
	node *node
	args []value
}

func (c *call) errorf(format string, args ...any) *Error {
	return newErrorAt(c.node.offset, format, args...)
}

func (c *call) warn(warning string) {
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// newKindError returns the error for argument i not being of the required kind.
func (c *call) newKindError(i int, required string) *Error {
	arg, kind := c.node.args[i], c.args[i].Kind
	e := newErrorAt(arg.offset, "`%s` requires %s, but `%s` is %s", c.node, required, arg, kindDescriptions[kind])
	switch {
	case required == numberArgument && kind.IsDictionaryEncoded():
		return e.withHint("if it contains numbers, convert it with float(%s)", arg)
	case required == dateArgument && kind.IsDictionaryEncoded():
		return e.withHint("if it contains dates such as 2024-01-31, convert it with date(%s)", arg)
	case required == textArgument && isScalar(kind):
		return e.withHint("convert it with string(%s)", arg)
	case required == booleanArgument && c.node.function == "not":
		return e.withHint("not applies only to the next term, so put a comparison in parentheses: not (a == b)")
	case required == booleanArgument && isNumeric(kind):
		return e.withHint("use a comparison, as in %s == 1", arg.formatParenthesized())
	}
	return e
}

// Descriptions of required argument kinds, for error messages.
const (
	numberArgument  = "a number"
	dateArgument    = "a date"
	textArgument    = "text"
	booleanArgument = "true or false"
	listArgument    = "a list"
	scalarArgument  = "a single value"
)

// requireKind checks the kind of the arguments at indices, or of all arguments if there are none.
func (c *call) requireKind(required string, isValid func(column.Kind) bool, indices ...int) error {
	for i := range c.args {
		if (indices == nil || slices.Contains(indices, i)) && !isValid(c.args[i].Kind) {
			return c.newKindError(i, required)
		}
	}
	return nil
}

// getConstant returns argument i, which must be a T and the same on every row.
func getConstant[T any](c *call, i int, required string) (T, error) {
	var x T
	if arg := c.node.args[i]; c.args[i].isPerRow {
		return x, newErrorAt(arg.offset, "in `%s`, `%s` must be the same on every row", c.node, arg)
	}
	x, ok := c.args[i].toGo().(T)
	if !ok {
		return x, c.newKindError(i, required)
	}
	return x, nil
}

// getConstantInt is like getConstant for an integer, which may be written 2 or 4/2.
func (c *call) getConstantInt(i int) (int, error) {
	if v := &c.args[i]; v.Kind == column.Number && !v.isPerRow && isExactInteger(v.Values[0]) {
		return int(v.Values[0]), nil
	}
	return getConstant[int](c, i, "an integer")
}
