package stages

import (
	"fmt"
	"slices"
	"sync"

	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/internal/spill"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Eval returns the value of e in each row of t, as a column called name, and warns of rows in which it is
// undefined. order sorts each subject's rows for functions such as lag, and may be nil.
// The result may be lazy if t has lazy columns.
func (e Expr) Eval(env *Env, name string, t *data.Table, order *data.Column) (*data.Column, error) {
	isLazy, store := t.LazyBytes() > 0, env.Spill
	if !isLazy {
		store = nil
	}
	var result *data.Column
	builder := spill.NewColumnBuilder(store)
	err := e.Scan(env, name, t, order, func(start int, _, values *data.Column) error {
		if !isLazy && values.Len() == t.Len {
			result = values
			return nil
		}
		return builder.Add(start, values)
	})
	if err == nil && result == nil {
		if result = builder.Build(); !isLazy {
			result, err = result.Load(env.Workers)
		}
	}
	if err != nil {
		return nil, err
	}
	return result, e.propagatePlaceholders(env, result, t)
}

// Scan is like [Expr.Eval], but passes the values to visit in concurrent batches, with the subjects of their rows.
// start is a multiple of 64. An expression that reads other rows than the current one is evaluated in one batch.
func (e Expr) Scan(env *Env, name string, t *data.Table, order *data.Column, visit func(start int, subject, values *data.Column) error) error {
	t = t.Project(e.Columns()...)
	var mu sync.Mutex
	var total expression.Result
	evaluate := func(start int, batch *data.Table) error {
		r, err := e.Parsed.EvaluateRows(newFrame(start, batch, order))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		mu.Lock()
		if total.UndefinedCount += r.UndefinedCount; start == 0 {
			total.Warnings = r.Warnings // they depend on the levels, which all batches share
		}
		mu.Unlock()
		return visit(start, batch.Subject, r.WithName(name))
	}
	batchRows, err := e.chooseBatchRows(env, t)
	if err == nil && batchRows < t.Len {
		err = t.Scan(env.Workers, batchRows, evaluate)
	} else if err == nil {
		if t, order, err = e.loadOperands(env, t, order); err == nil {
			err = evaluate(0, t)
		}
	}
	if err != nil {
		return err
	}
	// Each warning quotes the expression, so those of a long list of absent codes would take quadratic space.
	const maxWarnings = 5
	for _, warning := range total.Warnings[:min(len(total.Warnings), maxWarnings)] {
		env.Warnf("%s: %s", name, warning)
	}
	if omittedCount := len(total.Warnings) - maxWarnings; omittedCount > 0 {
		env.Warnf("%v further warnings about the same expression are omitted", float64(omittedCount))
	}
	if total.UndefinedCount > 0 {
		env.Warnf("%s is undefined, and so missing, in %d of %d rows (such as a division by zero or the log of zero)",
			name, total.UndefinedCount, t.Len)
	}
	return nil
}

func newFrame(start int, t *data.Table, order *data.Column) expression.Frame {
	frame := expression.Frame{Len: t.Len, FirstRow: start, Column: t.Column, Order: order}
	if t.Subject != nil {
		frame.Subject = t.Subject.Codes
	}
	return frame
}

// chooseBatchRows returns t.Len if e cannot be evaluated in batches. Otherwise a batch is long enough to
// amortize the work that is repeated in each: on the levels of the columns, and on the constants of e.
func (e Expr) chooseBatchRows(env *Env, t *data.Table) (int, error) {
	if t.Len <= data.BatchRows || e.Parsed.IsPerSubject() {
		return t.Len, nil
	}
	firstRow, err := t.Take([]int32{0}).Load(env.Workers)
	if err != nil || !e.Parsed.IsRowWise(newFrame(0, firstRow, nil)) {
		return t.Len, err
	}
	const rowsPerItem = 8
	itemCount := len(e.String())
	for _, c := range t.All() {
		if slices.Contains(e.Columns(), c.Name) {
			itemCount += len(c.Levels)
		}
	}
	return data.BatchRows * (1 + rowsPerItem*itemCount/data.BatchRows), nil
}

func (e Expr) loadOperands(env *Env, t *data.Table, order *data.Column) (_ *data.Table, _ *data.Column, err error) {
	if t, err = env.Load(t); err == nil && order != nil && e.Parsed.RequiresOrder() {
		order, err = order.Load(env.Workers)
	}
	return t, order, err
}
