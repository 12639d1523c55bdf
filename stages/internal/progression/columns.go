package progression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// The time columns that series writes and align reads.
const (
	periodColumn = "period"
	yearsColumn  = "years"
)

// maxPeriods is also in the tag of [Series.Periods].
const maxPeriods = 1000

var errNoSubject = errors.New("the table has no subject column; set subject in the step that reads it")

func requireSubject(c *stages.Check, input string) {
	if in := c.Input(input); in.Origin != "" && in.Subject == "" {
		c.Errorf(input, "%v", errNoSubject)
	}
}

func isPresent(x float64) bool { return !math.IsNaN(x) }

// readMeasurements returns the named numeric columns, which may have missing values.
func readMeasurements(t *data.Table, names []string) ([][]float64, error) {
	columns := make([][]float64, len(names))
	for j, name := range names {
		var err error
		if columns[j], err = t.NumericValues(name); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(columns[j], func(x float64) bool { return math.Abs(x) > alignment.MaxMagnitude }); i >= 0 {
			return nil, fmt.Errorf("column %q is infinite or beyond %g in %s; filter such rows out first", name, alignment.MaxMagnitude, t.FormatRowNumbers(i))
		}
	}
	return columns, nil
}

// isRowMissing reports whether a row has no value in any of the columns.
func isRowMissing(columns [][]float64, row int32) bool {
	return !slices.ContainsFunc(columns, func(values []float64) bool { return isPresent(values[row]) })
}

func selectFirstRows(subjects [][]int32) []int32 {
	return analysis.Map(subjects, func(rows []int32) int32 { return rows[0] })
}

// selectDistinctSubjects returns a row for each subject of a table.
func selectDistinctSubjects(t *data.Table) data.Rows {
	first := selectFirstRows(t.GroupBySubject())
	return data.Rows{Subject: t.Subject.Take(first), Len: len(first)}
}

// sortNonMissing returns the non-missing values in ascending order. It reuses their memory.
func sortNonMissing(values []float64) []float64 {
	values = slices.DeleteFunc(values, math.IsNaN)
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return num.Quantile(sorted, 0.5) }

func toIntegers(c *data.Column) []int {
	return analysis.Map(c.Values, func(n float64) int { return int(n) })
}

// selectVariables returns the columns to model. The default of a columns parameter includes the time columns, which it omits.
func selectVariables(columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == periodColumn || name == yearsColumn })
}

// checkSeries reads the time columns of the input data, and reports whether it has them.
func checkSeries(c *stages.Check) bool {
	requireSubject(c, "data")
	in := c.Input("data")
	for _, name := range []string{periodColumn, yearsColumn} {
		if _, found := in.FindColumn(name); !found {
			c.Report(stages.Diagnostic{Key: "data", Message: fmt.Sprintf("data has no column %q", name), Hint: "pass the measurements through a series step"})
			return false
		}
	}
	if timing := c.ReadFeatures("data", "data", periodColumn, yearsColumn); !timing.LooksAhead {
		c.SetLookAhead(math.Inf(1)) // series that were read from a file
	}
	return true
}

func requireVariables(c *stages.Check, names []string) {
	if len(names) == 0 && !c.Input("data").IsOpen {
		c.Errorf("columns", "columns has no measurement other than period and years")
	}
}

func newSinglePeriodError() error {
	return stages.FitErrorf("all values are in the first period, so there is no trajectory to fit; check unit and period in the series step")
}
