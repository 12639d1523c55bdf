package expression

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
)

// subjectGroups is the input of a per-subject function: the rows of each subject, and
// the first argument with one element for each row.
type subjectGroups struct {
	column.Groups
	argument value
	rowCount int
}

func (c *call) groupBySubject(s scope) (subjectGroups, error) {
	name := c.node.function
	switch f := c.frame; {
	case f == nil:
		return subjectGroups{}, c.errorf("%s requires the rows of a table, and there is no table in this context", name).
			withHint("use it in a derive or filter step; the last item of a list is list[-1]")
	case f.Subject == nil:
		return subjectGroups{}, c.errorf("%s is a per-subject function, but the table has no subject column", name).
			withHint("set `subject` in the read step")
	case s == orderedRows && f.Order == nil:
		return subjectGroups{}, c.errorf("%s requires the order of a subject's rows", name).
			withHint("use it in a derive or filter step, and name the column of dates or days with `order`")
	case s == orderedRows && f.Order.Kind == column.Text:
		return subjectGroups{}, c.errorf("%s cannot order a subject's rows by text", name).
			withHint("make the `order` column a number, a date, or a category with ordered levels")
	}
	if err := c.requireKind(scalarArgument, isScalar, 0); err != nil {
		return subjectGroups{}, err
	}
	v := subjectGroups{Groups: c.getGroups(s), rowCount: c.frame.Len}
	if len(c.args) > 0 {
		v.argument = c.args[0].broadcast(v.rowCount)
	}
	return v, nil
}

func (ev *evaluator) getGroups(s scope) column.Groups {
	groups, ok := ev.groupsByScope[s]
	if !ok {
		var order []float64
		if s == orderedRows {
			order = ev.frame.Order.SortKeys()
		}
		groups = column.GroupBy(ev.frame.Subject, order)
		if ev.groupsByScope == nil {
			ev.groupsByScope = map[scope]column.Groups{}
		}
		ev.groupsByScope[s] = groups
	}
	return groups
}

func (v *subjectGroups) isObserved(row int32) bool { return !v.argument.isMissingAt(int(row)) }

// gatherRows sets each row to the element of from at the index that source returns for the
// row's subject and its index among that subject's rows. A row without a subject, or without
// an order where one is required, is undefined.
func (v *subjectGroups) gatherRows(from value, source func(subject, index int) int32) value {
	const unassigned = -2
	sources := make([]int32, v.rowCount)
	for row := range sources {
		sources[row] = unassigned
	}
	for subject := range v.Len() {
		for index, row := range v.Rows(subject) {
			sources[row] = source(subject, index)
		}
	}
	out := value{Column: *from.Take(sources), isPerRow: true, isLiteral: from.isLiteral, isTemporary: !from.Kind.IsDictionaryEncoded()}
	for row, s := range sources {
		if s == unassigned || s >= 0 && from.isUndefinedAt(int(s)) {
			out.markUndefined(row)
		}
	}
	return out
}

// broadcastRow sets each row to the argument's value in the row selected for its subject.
func (v *subjectGroups) broadcastRow(selected []int32) value {
	return v.gatherRows(v.argument, func(subject, _ int) int32 { return selected[subject] })
}

// broadcastSummary sets each row to the summary of its subject's values.
func (c *call) broadcastSummary(kind column.Kind, v *subjectGroups, f func([]float64) float64) (value, error) {
	perSubject := value{Kind: kind, Values: v.Summarize(v.argument.SortKeys(), f), isPerRow: true}
	perRow := v.gatherRows(perSubject, func(subject, _ int) int32 { return int32(subject) })
	out, err := c.transform(kind, perRow, func(x float64) float64 { return x }) // catches overflow
	out.inheritUndefined([]value{perRow})
	return out, err
}

// newPerSubject returns an operation on the rows of each subject.
func newPerSubject(s scope, f func(c *call, v *subjectGroups) (value, error)) operation {
	return func(c *call) (value, error) {
		v, err := c.groupBySubject(s)
		if err != nil {
			return value{}, err
		}
		return f(c, &v)
	}
}

var (
	evalSubjectCount = newPerSubject(subjectRows, func(c *call, v *subjectGroups) (value, error) {
		if len(c.args) == 0 {
			v.argument = newScalar(column.Integer, 1).broadcast(v.rowCount)
		} else if v.argument.Kind == column.Boolean && c.node.args[0].kind == callNode {
			return value{}, c.errorf("`%s` would count the rows on which the condition is known, true or not", c.node).
				withHint("to count the rows in which it is true, write subject_sum(%s)", c.node.args[0])
		}
		return c.broadcastSummary(column.Integer, v, column.Count)
	})
	evalSubjectSum = newPerSubject(subjectRows, func(c *call, v *subjectGroups) (value, error) {
		if err := c.requireKind(numberArgument, isNumeric); err != nil {
			return value{}, err
		}
		return c.broadcastSummary(inferArithmeticKind(v.argument), v, column.Sum)
	})
	evalSubjectMean = newPerSubject(subjectRows, func(c *call, v *subjectGroups) (value, error) {
		if err := c.requireKind(numberArgument, isNumeric); err != nil {
			return value{}, err
		}
		return c.broadcastSummary(column.Number, v, num.Mean)
	})
	// evalEver is SQL's BOOL_OR: unknown only if the condition is unknown in every row.
	evalEver = newPerSubject(subjectRows, func(c *call, v *subjectGroups) (value, error) {
		if err := c.requireKind(booleanArgument, isLogical); err != nil {
			return value{}, err
		}
		v.argument.Kind = column.Boolean
		return v.broadcastRow(v.FindExtreme(v.argument.Values, +1)), nil
	})

	evalBaseline      = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) { return v.broadcastRow(v.FindFirst(nil)), nil })
	evalLast          = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) { return v.broadcastRow(v.FindLast(nil)), nil })
	evalFirstObserved = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) { return v.broadcastRow(v.FindFirst(v.isObserved)), nil })
	evalLastObserved  = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) { return v.broadcastRow(v.FindLast(v.isObserved)), nil })

	evalCarryForward = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) {
		var latest int32
		return v.gatherRows(v.argument, func(subject, index int) int32 {
			if row := v.Rows(subject)[index]; index == 0 || v.isObserved(row) {
				latest = row
			}
			return latest
		}), nil
	})
	evalVisit = newPerSubject(orderedRows, func(_ *call, v *subjectGroups) (value, error) {
		numbers := value{Kind: column.Integer, isPerRow: true}
		for subject := range v.Len() {
			for len(numbers.Values) < len(v.Rows(subject)) {
				numbers.Values = append(numbers.Values, float64(len(numbers.Values)+1))
			}
		}
		return v.gatherRows(numbers, func(_, index int) int32 { return int32(index) }), nil
	})
	// evalElapsed is the time since the subject's first row, in the unit of the order.
	evalElapsed = newPerSubject(orderedRows, func(c *call, v *subjectGroups) (value, error) {
		v.argument = value{Column: *c.frame.Order, isPerRow: true}
		kind, subtract := column.Integer, subtractFloats
		switch v.argument.Kind {
		case column.Category:
			return value{}, c.errorf("elapsed requires an `order` column of numbers or dates, not a category")
		case column.Number:
			kind = column.Number
		case column.DateTime:
			kind, subtract = column.Number, subtractTimes
		}
		start := v.broadcastRow(v.FindFirst(nil))
		out, err := c.combine(kind, v.argument, start, subtract)
		out.inheritUndefined([]value{start})
		return out, err
	})
)

func newSubjectExtremum(sign int) operation {
	return newPerSubject(subjectRows, func(c *call, v *subjectGroups) (value, error) {
		if v.argument.Kind == column.Text {
			return value{}, c.newKindError(0, "a number, a date or a category")
		}
		return v.broadcastRow(v.FindExtreme(v.argument.SortKeys(), sign)), nil
	})
}

// newShift returns lag if direction is -1, and lead if it is +1.
func newShift(direction int) operation {
	return newPerSubject(orderedRows, func(c *call, v *subjectGroups) (value, error) {
		steps := 1
		if len(c.args) == 2 {
			var err error
			if steps, err = c.getConstantInt(1); err != nil {
				return value{}, err
			}
			if steps < 0 || steps > math.MaxInt32 {
				return value{}, c.errorf("%s cannot shift by %d visits", c.node.function, steps).
					withHint("lag shifts backward and lead shifts forward, each by 0 or more")
			}
		}
		return v.gatherRows(v.argument, func(subject, index int) int32 {
			rows := v.Rows(subject)
			if index += direction * steps; index >= 0 && index < len(rows) {
				return rows[index]
			}
			return -1
		}), nil
	})
}
