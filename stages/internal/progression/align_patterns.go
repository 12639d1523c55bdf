package progression

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A pattern is one variable in one cluster: its curve, and the trajectories of its members.
type pattern struct {
	variable, cluster int
	points            []point
	trajectories      []trajectory
}

// A point is one point of a curve.
type point struct {
	*pattern
	years, mean, lower, upper float64
	subjectCount              int // the number of subjects observed at the point
}

// buildPatterns returns the patterns ordered by variable, and then by cluster.
func (f *fit) buildPatterns(trajectories []trajectory, subjectCounts []int) []*pattern {
	var all []*pattern
	for v := range f.Variables {
		for k := range f.result.Clusters {
			p := &pattern{variable: v, cluster: k}
			for t := range f.result.PointCount() {
				cell := f.result.CellIndex(v, t, k)
				p.points = append(p.points, point{p, f.toYears(int32(t)), f.result.Mean[cell], f.result.Lower[cell], f.result.Upper[cell], subjectCounts[cell]})
			}
			all = append(all, p)
		}
	}
	for _, c := range trajectories {
		p := all[c.variable*f.result.Clusters+int(f.Cluster[c.subject])]
		p.trajectories = append(p.trajectories, c)
	}
	return all
}

// sortedValues returns the sorted non-missing values of one statistic of the trajectories.
func (p *pattern) sortedValues(statistic func(c trajectory) float64) []float64 {
	return sortNonMissing(analysis.Map(p.trajectories, statistic))
}

// findEndpoints returns the first and the last point with minSubjects subjects, or else with the maximum subject count.
func (p *pattern) findEndpoints() (first, last point) {
	const minSubjects = 10
	threshold := min(minSubjects, slices.MaxFunc(p.points, func(a, b point) int { return a.subjectCount - b.subjectCount }).subjectCount)
	if threshold == 0 {
		return point{mean: math.NaN()}, point{mean: math.NaN()}
	}
	supported := analysis.FindIndices(len(p.points), func(t int) bool { return p.points[t].subjectCount >= threshold })
	return p.points[supported[0]], p.points[supported[len(supported)-1]]
}

// computeSlope returns the least-squares slope of the curve, weighting each point by its subject count.
func (p *pattern) computeSlope() float64 {
	var line alignment.Line
	for _, curvePoint := range p.points {
		if curvePoint.subjectCount > 0 {
			line.Add(curvePoint.years, curvePoint.mean, float64(curvePoint.subjectCount))
		}
	}
	return line.Slope()
}

func (f *fit) reportPatterns(patterns []*pattern, r *CurveResult) {
	var points []point
	for _, p := range patterns {
		if points = append(points, p.points...); len(p.trajectories) > 0 {
			r.UnobservedPointCount += len(analysis.FindIndices(len(p.points), func(t int) bool { return p.points[t].subjectCount == 0 }))
		} else if p.variable == 0 {
			r.EmptyClusterCount++
		}
	}
	curves := analysis.NewTableBuilder(points)
	curves.Columns = f.buildKeyColumns(analysis.Map(points, func(curvePoint point) *pattern { return curvePoint.pattern }))
	curves.AddNumbers("years", func(curvePoint point) float64 { return curvePoint.years })
	curves.AddNumbers("mean", func(curvePoint point) float64 { return curvePoint.mean })
	curves.AddNumbers("lower", func(curvePoint point) float64 { return curvePoint.lower })
	curves.AddNumbers("upper", func(curvePoint point) float64 { return curvePoint.upper })
	curves.AddIntegers("subjects", func(curvePoint point) int { return curvePoint.subjectCount })
	r.Curves, r.Summary = curves.Build(), f.buildSummaryTable(patterns)
}

// buildKeyColumns returns the key columns that identify each row's pattern.
func (f *fit) buildKeyColumns(rows []*pattern) []*data.Column {
	return []*data.Column{
		data.Categories("column", analysis.Map(rows, func(p *pattern) int32 { return int32(p.variable) }), f.model.Columns),
		f.model.buildClusterColumn(analysis.Map(rows, func(p *pattern) int32 { return int32(p.cluster) })),
	}
}

// buildSummaryTable builds table 2 of the paper.
func (f *fit) buildSummaryTable(patterns []*pattern) *data.Table {
	t := analysis.NewTableBuilder(patterns)
	t.Columns = f.buildKeyColumns(patterns)
	addStatistic := func(name string, summarize func(sorted []float64) float64, statistic func(c trajectory) float64) {
		t.AddNumbers(name, func(p *pattern) float64 { return summarize(p.sortedValues(statistic)) })
	}
	years, slope := func(c trajectory) float64 { return c.years }, func(c trajectory) float64 { return c.slope }
	first, last := func(c trajectory) float64 { return c.first }, func(c trajectory) float64 { return c.last }
	iqr := func(sorted []float64) float64 { return num.Quantile(sorted, 0.75) - num.Quantile(sorted, 0.25) }

	t.AddIntegers("subjects", func(p *pattern) int { return len(p.trajectories) })
	t.AddIntegers("measured", func(p *pattern) int { return len(p.sortedValues(first)) })
	addStatistic("years_mean", num.Mean, years)
	addStatistic("years_sd", func(x []float64) float64 { return math.Sqrt(num.Variance(x)) }, years)
	addStatistic("first_median", median, first)
	addStatistic("first_iqr", iqr, first)
	addStatistic("last_median", median, last)
	addStatistic("last_iqr", iqr, last)
	t.AddIntegers("sloped", func(p *pattern) int { return len(p.sortedValues(slope)) })
	addStatistic("slope", num.Mean, slope)
	addStatistic("local_slope", num.Mean, func(c trajectory) float64 { return c.localSlope })
	t.AddIntegers("curve_subjects", func(p *pattern) int {
		first, last := p.findEndpoints()
		return min(first.subjectCount, last.subjectCount)
	})
	t.AddNumbers("curve_first", func(p *pattern) float64 { first, _ := p.findEndpoints(); return first.mean })
	t.AddNumbers("curve_last", func(p *pattern) float64 { _, last := p.findEndpoints(); return last.mean })
	t.AddNumbers("curve_slope", (*pattern).computeSlope)
	return t.Build()
}
