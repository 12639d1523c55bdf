package statistics

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// smdRow is the standardized mean difference of a variable between two groups or, without them,
// the mean of its absolute value over all pairs of groups.
type smdRow struct {
	Cohort, Variable, Group, Reference string
	SMD                                float64
	N, ReferenceN                      int
}

// maxListedSMDGroups bounds the number of groups whose pairs are listed, which is quadratic.
const maxListedSMDGroups = 20

// computeSMDs derives the standardized mean differences from the rows of the summary table.
func computeSMDs(summary summaryRows) (rows []smdRow) {
	for _, cohort := range summary.GroupBy(summaryRow.cohort) {
		for _, variable := range cohort.GroupBy(summaryRow.variable) {
			rows = append(rows, computeVariableSMDs(variable)...)
		}
	}
	return rows
}

func computeVariableSMDs(summary summaryRows) []smdRow {
	groups := summary.Filter(func(r summaryRow) bool { return r.Group != "" && r.N > 0 }).GroupBy(summaryRow.group)
	overall := summary[0]
	rows := []smdRow{{Cohort: overall.Cohort, Variable: overall.Variable, N: overall.N, ReferenceN: overall.N}}
	var magnitudes []float64
	for i, group := range groups {
		for _, reference := range groups[:i] {
			smd := computeSMD(group, reference)
			if magnitudes = append(magnitudes, math.Abs(smd)); len(groups) <= maxListedSMDGroups {
				rows = append(rows, smdRow{overall.Cohort, overall.Variable, group[0].Group, reference[0].Group, smd, group[0].N, reference[0].N})
			}
		}
	}
	rows[0].SMD = num.Mean(magnitudes)
	return rows
}

// computeSMD compares two groups, given their row for each level. For more than two levels it is the
// Mahalanobis distance of Yang and Dalton (2012), which has no sign. It is NaN if it is infinite.
func computeSMD(group, reference summaryRows) float64 {
	if a, b := group[0], reference[0]; a.Summary != summaryCount {
		return standardize(a.Mean-b.Mean, (float64(a.SD*a.SD)+float64(b.SD*b.SD))/2)
	}
	getProportion := func(r summaryRow) float64 { return r.Count / float64(r.N) }
	p, q := analysis.Map(group, getProportion), analysis.Map(reference, getProportion)
	if len(p) == 2 {
		return standardize(p[1]-q[1], (float64(p[0]*p[1])+float64(q[0]*q[1]))/2)
	}
	// With the mean multinomial covariance, the squared distance is 4D/(1 − D), where D is the
	// between-group fraction of the variance: half the triangular discrimination.
	between := 0.0
	for level := range p {
		if sum := p[level] + q[level]; sum > 0 {
			between += (p[level] - q[level]) * (p[level] - q[level]) / (2 * sum)
		}
	}
	if 1-between < followup.CollinearityTolerance {
		return math.NaN()
	}
	return 2 * math.Sqrt(between/(1-between))
}

func standardize(difference, variance float64) float64 {
	switch {
	case difference == 0:
		return 0
	case variance == 0:
		return math.NaN()
	}
	return difference / math.Sqrt(variance)
}
