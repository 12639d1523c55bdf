package progression

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// outlierThreshold is the distance from a curve, in units of sigma, above which a value is an outlier.
const outlierThreshold = 8.0

// A fit is a model, with the assignment of the cohort to which it was fitted.
type fit struct {
	*cohort
	*alignment.Assignment
	result *alignment.Result
	model  *Model
}

// A trajectory summarizes one subject's values of one variable. Its statistics are NaN without values, and its slopes with fewer than two.
type trajectory struct {
	subject, variable  int
	first, last, years float64
	slope, localSlope  float64 // per year
}

func (f *fit) buildResult(t *data.Table) *CurveResult {
	subjects := t.Subject.Take(selectFirstRows(f.rows))
	r := &CurveResult{
		Clusters: data.NewSubjectTable(subjects, f.model.buildAssignmentColumns(f.Assignment)...), Model: f.model, Aligned: f.buildAlignedTable(t),
		Subjects: len(f.rows), Unmeasured: f.unmeasured, Loglik: num.Sum(f.Loglik), Probability: num.Mean(f.Probability),
		SinglePeriodCount: len(analysis.FindIndices(len(f.rows), func(i int) bool { return len(f.rows[i]) == 1 })),
	}
	var trajectories []trajectory
	subjectCounts := make([]int, len(f.result.Mean))
	for v := range f.Variables {
		for i := range f.rows {
			trajectories = append(trajectories, f.summarizeTrack(i, v, subjectCounts, r))
		}
	}
	r.Slopes = f.buildSlopeTable(subjects, trajectories)
	f.reportAccuracy(trajectories, r)
	f.reportPatterns(f.buildPatterns(trajectories, subjectCounts), r)
	return r
}

// summarizeTrack summarizes one track. It increments subjectCounts at each observed point, and counts the outliers in r.
func (f *fit) summarizeTrack(subject, v int, subjectCounts []int, r *CurveResult) trajectory {
	var observed, local alignment.Line
	periods, values := f.Track(subject, v)
	for j, period := range periods {
		cell := f.result.CellIndex(v, int(f.Start[subject]+period), int(f.Cluster[subject]))
		observed.Add(f.toYears(period), values[j], 1)
		local.Add(f.toYears(period), f.result.Mean[cell], 1)
		if j == 0 || period != periods[j-1] {
			subjectCounts[cell]++
		}
		if math.Abs(values[j]-f.result.Mean[cell]) > outlierThreshold*f.result.Sigma[v] {
			r.Outliers++
		}
	}
	c := trajectory{subject, v, math.NaN(), math.NaN(), math.NaN(), observed.Slope(), local.Slope()}
	if last := len(values) - 1; last >= 0 {
		c.first, c.last, c.years = values[0], values[last], f.toYears(periods[last]-periods[0])
	}
	return c
}

func (f *fit) buildAlignedTable(t *data.Table) *data.Table {
	clusters, years := slices.Repeat([]int32{-1}, t.Len), slices.Repeat([]float64{math.NaN()}, t.Len)
	periods := t.Column(periodColumn).Values
	for i, rows := range f.rows {
		for _, row := range rows {
			clusters[row], years[row] = f.Cluster[i], f.toYears(f.Start[i]+int32(periods[row]))
		}
	}
	return t.With(append([]*data.Column{f.model.buildClusterColumn(clusters), data.Numbers("aligned_years", years)}, analysis.Map(f.model.Columns, t.Column)...)...)
}

func (f *fit) buildSlopeTable(subjects *data.Column, trajectories []trajectory) *data.Table {
	subjectIndices := analysis.Map(trajectories, func(c trajectory) int32 { return int32(c.subject) })
	t := analysis.NewTableBuilder(trajectories)
	t.AddCategories("column", func(c trajectory) string { return f.model.Columns[c.variable] })
	t.Columns = append(t.Columns, f.model.buildClusterColumn(f.Cluster).Take(subjectIndices))
	t.AddNumbers("slope", func(c trajectory) float64 { return c.slope })
	t.AddNumbers("local_slope", func(c trajectory) float64 { return c.localSlope })
	return data.NewSubjectTable(subjects.Take(subjectIndices), t.Columns...)
}

func (f *fit) reportAccuracy(trajectories []trajectory, r *CurveResult) {
	var slopeErrors [][]float64
	r.Sigma = map[string]float64{}
	for v, name := range f.model.Columns {
		variableTrajectories := trajectories[v*len(f.rows):][:len(f.rows)]
		slopeErrors = append(slopeErrors, sortNonMissing(analysis.Map(variableTrajectories, func(c trajectory) float64 { return math.Abs(c.slope - c.localSlope) })))
		r.Sigma[name] = f.result.Sigma[v]
	}
	r.Accuracy = data.NewTable(data.Categories("column", followup.Indices(f.Variables), f.model.Columns),
		data.Integers("subjects", slices.Repeat([]int{len(f.rows)}, f.Variables)),
		data.Integers("sloped", analysis.Map(slopeErrors, func(m []float64) int { return len(m) })),
		data.Numbers("sigma", f.result.Sigma), data.Numbers("slope_error", analysis.Map(slopeErrors, median)))
	r.SlopeError = stages.Optional(median(slopeErrors[0]))
}

func (f *fit) reportChains(r *AlignResult) {
	const maxRHat = 1.1
	numbers := followup.Indices(len(f.result.Chains) + 1)[1:]
	chains := analysis.NewTableBuilder(f.result.Chains)
	chains.Columns = append(chains.Columns, data.Integers("chain", numbers))
	chains.AddNumbers("loglik", func(c alignment.Chain) float64 { return num.Mean(c.Logliks) })
	chains.AddNumbers("agreement", func(c alignment.Chain) float64 { return c.Agreement })
	chains.Columns = append(chains.Columns, data.Booleans("best", analysis.Map(numbers, func(n int32) bool { return int(n) == f.result.Best+1 })))
	chains.AddIntegers("proposed", func(c alignment.Chain) int { return c.Proposed })
	chains.AddIntegers("shifts", func(c alignment.Chain) int { return c.Shifts })
	chains.AddIntegers("regroupings", func(c alignment.Chain) int { return c.SplitMerges })
	r.Chains, r.Trace, r.Convergence = chains.Build(), f.buildTraceTable(), f.buildConvergenceTable()

	if r.RHat = slices.Max(r.Convergence.Column("rhat").Values); len(numbers) > 1 {
		r.Agreement, r.Converged = new(slices.Min(r.Chains.Column("agreement").Values)), r.RHat < maxRHat
	}
}

func (f *fit) buildTraceTable() *data.Table {
	var chains, draws []int
	var logliks []float64
	for i, c := range f.result.Chains {
		for draw, loglik := range c.Logliks {
			chains, draws, logliks = append(chains, i+1), append(draws, draw+1), append(logliks, loglik)
		}
	}
	return data.NewTable(data.Integers("chain", chains), data.Integers("draw", draws), data.Numbers("loglik", logliks))
}

func (f *fit) buildConvergenceTable() *data.Table {
	all := f.result.Diagnostics
	t := analysis.NewTableBuilder(all)
	t.AddCategories("quantity", func(d alignment.Diagnostic) string { return d.Quantity })
	t.Columns = append(t.Columns,
		data.Categories("column", analysis.Map(all, func(d alignment.Diagnostic) int32 { return int32(d.Variable) }), f.model.Columns),
		f.model.buildClusterColumn(analysis.Map(all, func(d alignment.Diagnostic) int32 { return int32(d.Cluster) })))
	t.AddNumbers("rhat", func(d alignment.Diagnostic) float64 { return d.RHat })
	return t.Build()
}
