package progression

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/growth"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A cohort is the output of a series step in the sampler's format. It omits subjects without a value.
type cohort struct {
	*alignment.Series
	rows        [][]int32 // of each subject, in order of time
	periodCount int       // the largest period plus one
	periodYears float64   // of a period, in years; 0 if no row is past the first

	unmeasured int // subjects
}

// readCohort reads the named columns in the periods below limit.
func readCohort(env *stages.Env, t *data.Table, names []string, limit int) (*cohort, error) {
	if t.Subject == nil {
		return nil, errNoSubject
	}
	c := &cohort{Series: alignment.NewSeries(len(names))}
	periods, err := c.readGrid(t)
	if err != nil {
		return nil, err
	}
	columns, err := readMeasurements(t, names)
	if err != nil {
		return nil, err
	}
	lateRowCount := 0
	for _, rows := range t.GroupBySubject() {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return isRowMissing(columns, row) })
		lateRowCount += len(rows)
		rows = slices.DeleteFunc(rows, func(row int32) bool { return periods[row] >= float64(limit) })
		if lateRowCount -= len(rows); len(rows) == 0 {
			c.unmeasured++
			continue
		}
		slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(periods[i], periods[j]) })
		c.addSubject(rows, periods, columns)
	}
	if lateRowCount > 0 {
		env.Warnf("excluded %d of %d rows, which lie beyond the model's %v periods", lateRowCount, t.Len, float64(limit))
	}
	if c.unmeasured > 0 {
		env.Warnf("%d of %d subjects have no value, and are not assigned to a cluster", c.unmeasured, c.unmeasured+len(c.rows))
	}
	return c, nil
}

func (c *cohort) addSubject(rows []int32, periods []float64, columns [][]float64) {
	c.rows, c.periodCount = append(c.rows, rows), max(c.periodCount, int(periods[rows[len(rows)-1]])+1)
	for _, values := range columns {
		for _, row := range rows {
			if isPresent(values[row]) {
				c.Add(int32(periods[row]), values[row])
			}
		}
		c.EndTrack()
	}
}

// readGrid returns each row's period, and sets c.periodYears.
func (c *cohort) readGrid(t *data.Table) ([]float64, error) {
	periods, err := t.Complete(periodColumn)
	if err != nil {
		return nil, err
	}
	years, err := t.Complete(yearsColumn)
	if err != nil {
		return nil, err
	}
	for row, period := range periods {
		if c.periodYears == 0 && period > 0 {
			c.periodYears = years[row] / period
		}
		if period < 0 || period >= maxPeriods || period != math.Floor(period) || period > 0 && !isSameLength(years[row]/period, c.periodYears) {
			return nil, fmt.Errorf("%s and %s in %s are not valid output of a series step; pass the measurements through one",
				periodColumn, yearsColumn, t.FormatRowNumbers(row))
		}
	}
	return periods, nil
}

func isSameLength(a, b float64) bool { return a > 0 && math.Abs(a-b) <= 1e-6*a }

// toYears converts a number of periods to years.
func (c *cohort) toYears(periods int32) float64 { return float64(float64(periods) * c.periodYears) }

// requirePeriod returns an error unless the cohort's period is that of a model.
func (c *cohort) requirePeriod(periodYears float64) error {
	if c.periodYears != 0 && !isSameLength(c.periodYears, periodYears) {
		return fmt.Errorf("the model's period is %v years, but that of data is %v; set the same period in both series steps",
			figure.Number(periodYears), figure.Number(c.periodYears))
	}
	return nil
}

// buildSubjects returns the series with their times in years.
func (c *cohort) buildSubjects() []growth.Subject {
	subjects := make([]growth.Subject, len(c.rows))
	for i := range subjects {
		for v := range c.Variables {
			periods, values := c.Track(i, v)
			subjects[i] = append(subjects[i], growth.Track{Times: analysis.Map(periods, c.toYears), Values: values})
		}
	}
	return subjects
}
