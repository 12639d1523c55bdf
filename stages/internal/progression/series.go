package progression

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// SeriesStage defines the stage series.
var SeriesStage = stages.Define(stages.Info{
	Name: "series", Version: 2,
	Summary: "Aggregates irregular measurements into medians per period, counted from each subject's first measurement.",
}, (*Series).Run)

// Series bins measurements in time.
type Series struct {
	Data       *data.Table    `key:"data" doc:"One row per visit or measurement, with its subject."`
	Population *data.Table    `key:"population" doc:"Any table with a row for each eligible subject, so that subjects with no row in data are counted too." optional:"true"`
	Time       stages.Column  `key:"time" doc:"The time of each measurement: a date or a number."`
	Unit       string         `key:"unit" doc:"The unit of a numeric time." optional:"true" oneof:"day week month quarter year"`
	Columns    stages.Columns `key:"columns" doc:"The measurements."`
	Period     string         `key:"period" doc:"The length of a period." default:"quarter" oneof:"day week month quarter half-year year"`
	Periods    int            `key:"periods" doc:"The maximum number of periods in a series; later measurements are excluded. By default all are kept." optional:"true" min:"2" max:"1000"`
	MinYears   int            `key:"min_years" doc:"The minimum number of distinct years with data, counted from the subject's first measurement, for a subject to be kept." default:"1" min:"1"`
	Until      *float64       `key:"until" doc:"Only measurements up to and including this time are used; by default the entire follow-up."`
	Missing    string         `key:"missing" doc:"How to handle a measurement whose time is missing: refuse fails the step, and drop excludes and counts it." default:"refuse" oneof:"refuse drop"`
}

// SeriesResult holds the outputs and metrics of [Series].
type SeriesResult struct {
	Series   *data.Table `key:"series" doc:"A row for each period in which a kept subject has data: period (from 0), the years to its start, and each column's median." subjects:"data"`
	Coverage *data.Table `key:"coverage" doc:"The number of subjects, kept or not, with data in each number of years and of periods." columns:"measure number subjects" aggregate:"true" uncounted:"number"`
	Model    *Binning    `key:"model" doc:"The settings, with which apply or chain aggregates another cohort. It keeps subjects regardless of min_years."`

	Subjects          int `key:"subjects" doc:"The number of kept subjects."`
	SinglePeriodCount int `key:"single" doc:"The number of kept subjects with data in only one period."`
	Unmeasured        int `key:"unmeasured" doc:"The number of subjects excluded for having no usable measurement."`
	ShortSeriesCount  int `key:"brief" doc:"The number of subjects excluded for having data in fewer than min_years."`
	Rows              int `key:"rows" doc:"The number of rows in series."`
	Merged            int `key:"merged" doc:"The number of rows of kept subjects that were merged with an earlier row into a period's median."`
	DuplicateTimeRows int `key:"repeated" doc:"The number of merged rows with the same time as an earlier row."`
	MissingValueRows  int `key:"blank" doc:"The number of rows excluded for having no value."`
	MissingTimeRows   int `key:"untimed" doc:"The number of rows excluded for having no time."`
	AfterUntil        int `key:"after_until" doc:"The number of rows excluded for being later than until."`
	LateRows          int `key:"late" doc:"The number of rows excluded for being past their subject's last period."`
}

// Check implements [stages.Checker].
func (s *Series) Check(c *stages.Check) {
	c.Cohort.Inclusion = "measurements in at least min_years years"
	requireSubject(c, "data")
	if c.Input("population") != nil {
		requireSubject(c, "population")
	}
	analysis.RejectSubjectColumn(c, "time", "columns")
	if span := math.Floor(float64(float64(s.Periods)*yearsPerUnit[s.Period])-1e-9) + 1; s.Periods > 0 && float64(s.MinYears) > span {
		c.Errorf("min_years", "%d periods of a %s span at most %v years, so no subject can have data in %d; raise periods or lower min_years",
			s.Periods, s.Period, span, s.MinYears)
	}
	timing := data.Lineage{LooksAhead: true, Until: s.maxTime()}.Merge(c.LineageOf("time"))
	c.SetLookAhead(s.maxTime())
	c.EmitSchemas("series", data.ColumnSchema{Name: periodColumn, Lineage: timing}, data.ColumnSchema{Name: yearsColumn, Lineage: timing})
	for _, name := range s.Columns {
		if name == periodColumn || name == yearsColumn {
			c.Errorf("columns", "column name %q is reserved in the output series; derive the column under another name", name)
		}
		// A median has the scale of its values, so it inherits their fit.
		inputColumn, _ := c.Input("data").FindColumn(name)
		h := data.ColumnSchema{Name: name, Lineage: inputColumn.Merge(timing)}
		h.Fit = inputColumn.Fit
		c.EmitSchemas("series", h)
	}
}

func (s *Series) maxTime() float64 {
	if s.Until == nil {
		return math.Inf(1)
	}
	return *s.Until
}

// A seriesBuilder accumulates the series, one subject at a time.
type seriesBuilder struct {
	*Series
	SeriesResult
	timeScale
	times   []float64
	columns [][]float64

	subjectRows, periods []int32 // for each row of the result: its first row in the data, and its period
	medians              [][]float64
	byYears, byPeriods   []int // histograms of the subjects by their number of years and periods with data
}

// Run bins each subject's measurements.
func (s *Series) Run(env *stages.Env) (*SeriesResult, error) {
	b, err := s.binSubjects(env)
	if err != nil {
		return nil, err
	}
	return b.buildResult(), nil
}

func (s *Series) binSubjects(env *stages.Env) (*seriesBuilder, error) {
	b, err := s.newSeriesBuilder()
	if err != nil {
		return nil, err
	}
	for subjects := range slices.Chunk(s.Data.GroupBySubject(), 4096) {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		for _, rows := range subjects {
			b.addSubject(slices.DeleteFunc(rows, b.excludeRow))
		}
	}
	for range s.countUnmatchedSubjects() {
		b.addSubject(nil)
	}
	if b.Subjects == 0 {
		return nil, stages.FitErrorf("no subject remains: %d have no usable measurement, and %d have data in fewer than min_years; "+
			"check unit, until and min_years", b.Unmeasured, b.ShortSeriesCount)
	}
	if s.Periods == 0 && b.LateRows > 0 {
		return nil, fmt.Errorf("%d rows are at least %v %ss after their subject's first, which is the limit; "+
			"choose a longer period, or set periods to exclude them", b.LateRows, float64(maxPeriods), s.Period)
	}
	b.emitWarnings(env)
	return b, nil
}

// countUnmatchedSubjects counts the subjects of the population who have no row in the data.
func (s *Series) countUnmatchedSubjects() int {
	if s.Population == nil {
		return 0
	}
	population, measured := selectDistinctSubjects(s.Population), selectDistinctSubjects(s.Data)
	rows := population.LocateSubjects(&measured)
	return len(analysis.FindIndices(len(rows), func(i int) bool { return rows[i] < 0 }))
}

func (s *Series) newSeriesBuilder() (b *seriesBuilder, err error) {
	if s.Data.Subject == nil || s.Population != nil && s.Population.Subject == nil {
		return nil, errNoSubject
	}
	b = &seriesBuilder{Series: s, medians: make([][]float64, len(s.Columns)), byYears: []int{0}, byPeriods: []int{0}}
	if b.timeScale, err = s.newTimeScale(); err != nil {
		return nil, err
	}
	columns, err := readMeasurements(s.Data, append([]string{string(s.Time)}, s.Columns...))
	if err != nil {
		return nil, err
	}
	b.times, b.columns = columns[0], columns[1:]
	untimed := analysis.FindIndices(s.Data.Len, func(i int) bool { return !isPresent(b.times[i]) && !isRowMissing(b.columns, int32(i)) })
	if len(untimed) > 0 && s.Missing == "refuse" {
		return nil, fmt.Errorf("%q is missing in %s; set missing: drop to exclude those rows", s.Time, s.Data.FormatRowNumbers(untimed...))
	}
	return b, nil
}

func (s *Series) newTimeScale() (timeScale, error) {
	switch kind := s.Data.Column(string(s.Time)).Kind; {
	case kind.IsDictionaryEncoded():
		return timeScale{}, fmt.Errorf("column %q is %s, but time must be a date or a number; declare its type in the step that reads it", s.Time, kind)
	case !kind.IsTemporal() && s.Unit == "":
		return timeScale{}, fmt.Errorf("column %q is numeric, but unit is not set; set it, as in unit: day", s.Time)
	case !kind.IsTemporal():
		return timeScale{unit: yearsPerUnit[s.Unit]}, nil
	case s.Unit != "" && s.Unit != "day":
		return timeScale{}, fmt.Errorf("column %q holds dates, which need no unit; for the length of a period, set period", s.Time)
	case s.Until != nil:
		return timeScale{}, fmt.Errorf("until is a time since the start of follow-up, and column %q holds dates; "+
			"derive the days since that start, and use those as time", s.Time)
	}
	return timeScale{unit: yearsPerUnit["day"], usesDates: true}, nil
}

// excludeRow reports whether row is excluded regardless of its subject's other rows, and counts the exclusion.
func (b *seriesBuilder) excludeRow(row int32) bool {
	switch {
	case isRowMissing(b.columns, row):
		b.MissingValueRows++
	case !isPresent(b.times[row]):
		b.MissingTimeRows++
	case b.times[row] > b.maxTime():
		b.AfterUntil++
	default:
		return false
	}
	return true
}

// addSubject bins the rows of one subject.
func (b *seriesBuilder) addSubject(rows []int32) {
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Compare(b.times[i], b.times[j]) })
	periods, years := b.assignPeriods(rows)
	b.LateRows += len(rows) - len(periods)
	periodCount := len(slices.Compact(slices.Clone(periods)))
	b.byYears, b.byPeriods = incrementCount(b.byYears, years), incrementCount(b.byPeriods, periodCount)
	switch {
	case years == 0:
		b.Unmeasured++
	case years < b.MinYears:
		b.ShortSeriesCount++
	default:
		b.appendMedians(rows, periods)
		if b.Subjects++; periodCount == 1 {
			b.SinglePeriodCount++
		}
	}
}

// assignPeriods returns the period of each of a subject's rows within the period limit, and their number of distinct years.
func (b *seriesBuilder) assignPeriods(rows []int32) (periods []int32, years int) {
	length, latest := yearsPerUnit[b.Period], -1.0
	periods = make([]int32, 0, len(rows))
	for _, row := range rows {
		first, current := b.times[rows[0]], b.times[row]
		period := b.countPeriods(first, current, length)
		if period >= float64(cmp.Or(b.Periods, maxPeriods)) {
			break
		}
		periods = append(periods, int32(period))
		if year := b.countPeriods(first, current, 1); year > latest {
			latest, years = year, years+1
		}
	}
	return periods, years
}

// appendMedians appends a row of medians for each run of equal periods.
func (b *seriesBuilder) appendMedians(rows, periods []int32) {
	var values []float64
	for lo, hi := 0, 1; lo < len(periods); lo, hi = hi, hi+1 {
		for ; hi < len(periods) && periods[hi] == periods[lo]; hi++ {
			if b.Merged++; b.times[rows[hi]] == b.times[rows[hi-1]] {
				b.DuplicateTimeRows++
			}
		}
		b.subjectRows, b.periods = append(b.subjectRows, rows[lo]), append(b.periods, periods[lo])
		for j, column := range b.columns {
			values = values[:0]
			for _, row := range rows[lo:hi] {
				values = append(values, column[row])
			}
			b.medians[j] = append(b.medians[j], median(sortNonMissing(values)))
		}
	}
}

// incrementCount increments counts[i], growing counts if necessary.
func incrementCount(counts []int, i int) []int {
	counts = append(counts, make([]int, max(0, i+1-len(counts)))...)
	counts[i]++
	return counts
}

func (b *seriesBuilder) emitWarnings(env *stages.Env) {
	if b.MissingTimeRows > 0 {
		env.Warnf("excluded %d of %d rows, which have no %s", b.MissingTimeRows, b.Data.Len, b.Time)
	}
	if b.LateRows > 0 {
		env.Warnf("excluded %d of %d rows, which are %v periods or more after their subject's first; raise periods to keep them",
			b.LateRows, b.Data.Len, float64(b.Periods))
	}
}

func (b *seriesBuilder) buildResult() *SeriesResult {
	r, length := b.SeriesResult, yearsPerUnit[b.Period]
	r.Series = data.NewSubjectTable(b.Data.Subject.Take(b.subjectRows), data.Integers(periodColumn, b.periods),
		data.Numbers(yearsColumn, analysis.Map(b.periods, func(period int32) float64 { return float64(period) * length })))
	for j, name := range b.Columns {
		r.Series.Columns = append(r.Series.Columns, data.Numbers(name, b.medians[j]))
	}
	var measures, numbers []int32
	for measure, subjects := range [][]int{b.byYears, b.byPeriods} {
		for number := range subjects {
			measures, numbers = append(measures, int32(measure)), append(numbers, int32(number))
		}
	}
	r.Coverage = data.NewTable(data.Categories("measure", measures, []string{"years", "periods"}),
		data.Integers("number", numbers), data.Integers("subjects", slices.Concat(b.byYears, b.byPeriods)))
	r.Rows, r.Model = r.Series.Len, &Binning{string(b.Time), b.Unit, b.Columns, b.Period, b.Periods, b.Until, b.Missing}
	return &r
}
