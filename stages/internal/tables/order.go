package tables

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// getOrderColumn returns the column that orders a subject's rows, or nil if order is empty.
func getOrderColumn(t *data.Table, order stages.Column) *data.Column {
	if order == "" {
		return nil
	}
	return t.Column(string(order))
}

// equalOrBothNaN reports whether x and y are equal, or both missing.
func equalOrBothNaN(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

// warnOrderTies warns about rows whose order within their subject depends only on the table's row order.
func warnOrderTies(env *stages.Env, t *data.Table, order stages.Column) error {
	if order == "" || t.Subject == nil {
		return nil // the expression that requires them reports the error
	}
	t, err := env.Load(t.Project(string(order)))
	if err != nil {
		return err
	}
	times := getOrderColumn(t, order).SortKeys()
	if ties := column.GroupBy(t.Subject.Codes, times).CountTies(times); ties > 0 {
		env.Warnf("%d of %d rows have the same %s as an earlier row of their subject; ties are ordered as in the table",
			ties, t.Len, order)
	}
	return nil
}
