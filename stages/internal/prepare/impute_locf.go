package prepare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

var errNoSubject = errors.New("locf requires a subject column, but data has none; set subject in the read step")

// imputeLOCF replaces each missing value with the subject's last observed value.
func (s *Impute) imputeLOCF(env *stages.Env, targets []string) (*imputation, error) {
	if s.Data.Subject == nil {
		return nil, errNoSubject
	}
	order, err := s.readOrder()
	if err != nil {
		return nil, err
	}
	subjects := column.GroupBy(s.Data.Subject.Codes, order)
	if tieCount := subjects.CountTies(order); tieCount > 0 {
		env.Warnf("%d of %d rows have the same %q as an earlier row of their subject; ties are ordered as in the table",
			tieCount, s.Data.Len, s.Order)
	}
	im := &imputation{}
	var incomplete []string
	missingCount := 0
	for _, name := range targets {
		c := s.Data.Column(name)
		imputed := c.Take(s.findSourceRows(c, subjects))
		if n := imputed.CountMissing(); n > 0 {
			incomplete, missingCount = append(incomplete, name), missingCount+n
		}
		im.columns = append(im.columns, imputed)
	}
	switch {
	case missingCount > 0 && s.Leading == "keep":
		env.Warnf("missing values with no earlier observation of their subject stay missing: %d, in %s; "+
			"set leading: next, or add another impute step", missingCount, formatNames(incomplete))
	case missingCount > 0:
		env.Warnf("missing values of subjects without any observation stay missing: %d, in %s; "+
			"add another impute step", missingCount, formatNames(incomplete))
	}
	return im, nil
}

// readOrder returns the sort key of each row. A category is sorted by its level order.
func (s *Impute) readOrder() ([]float64, error) {
	c := s.Data.Column(string(s.Order))
	if c.Kind == data.Text {
		return nil, fmt.Errorf("order: column %q is text, which is unordered; declare it as a date or a number in the read step", c.Name)
	}
	order := c.SortKeys()
	if i := slices.IndexFunc(order, math.IsNaN); i >= 0 {
		return nil, fmt.Errorf("order: column %q is missing in %s, which cannot be ordered; "+
			"filter out those rows first", c.Name, s.Data.FormatRowNumbers(i))
	}
	return order, nil
}

// findSourceRows returns, for each row, the index of the row whose value it takes, or -1.
func (s *Impute) findSourceRows(c *data.Column, subjects column.Groups) []int32 {
	isObserved := func(row int32) bool { return !c.IsMissing(int(row)) }
	sources := make([]int32, c.Len())
	for g, first := range subjects.FindFirst(isObserved) {
		last := int32(-1)
		if s.Leading == "next" {
			last = first
		}
		for _, row := range subjects.Rows(g) {
			if isObserved(row) {
				last = row
			}
			sources[row] = last
		}
	}
	return sources
}
