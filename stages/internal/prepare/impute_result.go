package prepare

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// buildResult counts the missing and the imputed values.
func (s *Impute) buildResult(env *stages.Env, im *imputation) *ImputeResult {
	r := &ImputeResult{Completed: s.Data.With(im.columns...), Convergence: im.convergence, Model: &im.model}
	names := s.listColumns()
	observed, missing, imputed := make([]int, len(names)), make([]int, len(names)), make([]int, len(names))
	var mostlyImputed []string
	for j, name := range names {
		missing[j] = s.Data.Column(name).CountMissing()
		observed[j] = s.Data.Len - missing[j]
		if after := r.Completed.Column(name); after != nil {
			imputed[j] = missing[j] - after.CountMissing()
		}
		if j < len(s.Columns) {
			r.MissingCount, r.ImputedCount = r.MissingCount+missing[j], r.ImputedCount+imputed[j]
		}
		if imputed[j] > observed[j] {
			mostlyImputed = append(mostlyImputed, name)
		}
	}
	if len(mostlyImputed) > 0 {
		env.Warnf("more values are imputed than observed in %s", formatNames(mostlyImputed))
	}
	r.IncompleteRows = s.countIncompleteRows()
	r.Missingness = data.NewTable(data.Texts("column", names),
		data.Integers("observed", observed), data.Integers("missing", missing), data.Integers("filled", imputed))
	if im.regressions != nil {
		r.Missingness.Columns = append(r.Missingness.Columns, buildRegressionColumns(names, im.regressions)...)
	}
	return r
}

func (s *Impute) countIncompleteRows() int {
	incomplete, n := make([]bool, s.Data.Len), 0
	for _, name := range s.Columns {
		c := s.Data.Column(name)
		for i := range incomplete {
			if c.IsMissing(i) && !incomplete[i] {
				incomplete[i], n = true, n+1
			}
		}
	}
	return n
}

// A regressionSummary is the R² of one column's regression, and its number of dropped terms.
type regressionSummary struct {
	r2               float64
	droppedTermCount int
}

func buildRegressionColumns(names []string, regressions map[string]regressionSummary) []*data.Column {
	r2, droppedTermCount := make([]data.Scalar, len(names)), make([]data.Scalar, len(names))
	for j, name := range names {
		r2[j], droppedTermCount[j] = data.MissingScalar(data.Number), data.MissingScalar(data.Integer)
		if r, fitted := regressions[name]; fitted {
			r2[j], droppedTermCount[j] = data.Float(r.r2), data.Int(r.droppedTermCount)
		}
	}
	return []*data.Column{data.Scalars("r2", r2), data.Scalars("left_out", droppedTermCount)}
}

// A trace records the mean and SD of a chain's imputed values at each iteration.
// For a category it uses the indicator of the most frequent level.
type trace struct {
	samples      []*sample
	labels       []string
	tracedLevels []float64 // by sample: the traced level of a category
	columns      []string
	iterations   []int
	means, sds   []float64
}

func newTrace(samples []*sample) *trace {
	t := &trace{samples: samples, labels: make([]string, len(samples)), tracedLevels: make([]float64, len(samples))}
	for j, s := range samples {
		if t.labels[j] = s.Name; s.Kind.IsDictionaryEncoded() {
			t.tracedLevels[j] = s.fillValue()
			t.labels[j] = design.FormatTermName(s.Name, s.Levels[int(t.tracedLevels[j])])
		}
	}
	return t
}

func (t *trace) recordIteration(iteration, column int, imputed []float64) {
	if t.samples[column].Kind.IsDictionaryEncoded() {
		imputed = design.Indicator(imputed, int(t.tracedLevels[column]))
	}
	t.columns, t.iterations = append(t.columns, t.labels[column]), append(t.iterations, iteration+1)
	t.means, t.sds = append(t.means, num.Mean(imputed)), append(t.sds, math.Sqrt(num.Variance(imputed)))
}

func (t *trace) buildTable() *data.Table {
	return data.NewTable(data.Texts("column", t.columns), data.Integers("iteration", t.iterations),
		data.Numbers("mean", t.means), data.Numbers("sd", t.sds))
}
