package statistics

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// unionRows returns the union of the rows of tables, and a function that locates them in one of the tables.
// Rows are matched by subject if every table has one row per subject, and otherwise by identity.
// The further copies of a subject in a bootstrap sample are omitted.
func unionRows(tables []*data.Table) (*data.Rows, func(*data.Rows) []int32) {
	bySubject := !slices.ContainsFunc(tables, func(t *data.Table) bool {
		_, hasDuplicates := t.FindDuplicateSubject()
		return t.Subject == nil || hasDuplicates
	})
	type key struct {
		subject string
		index   int32
	}
	var (
		seen     = map[key]bool{}
		indices  []int32
		subjects []string
	)
	for _, t := range tables {
		for i := range t.Len {
			k := key{index: int32(t.RowNumber(i) - 1)}
			if t.Subject != nil {
				k.subject = t.Subject.At(i).Text
			}
			index := k.index
			if bySubject {
				k.index = 0
			}
			if !seen[k] && !analysis.IsBootstrapCopy(k.subject) {
				seen[k], indices, subjects = true, append(indices, index), append(subjects, k.subject)
			}
		}
	}
	rows := &data.Rows{Len: len(indices), Index: indices}
	if first := tables[0].Subject; first != nil {
		rows.Subject = data.Texts(first.Name, subjects)
	}
	if !bySubject {
		return rows, rows.Locate
	}
	if len(slices.Compact(slices.Sorted(slices.Values(indices)))) < len(indices) {
		rows.Index = nil // the tables have different origins, so these rows are new
	}
	return rows, rows.LocateSubjects
}

// The Jaccard indices at which Hennig (2007) calls a group dissolved, and recovered.
const (
	maxDissolvedJaccard = 0.5
	minRecoveredJaccard = 0.75
)

// stabilityRow is a row of the groups table: the stability of one reference group.
type stabilityRow struct {
	Group                                    string
	N                                        int
	Jaccard, Recovered, Dissolved, Agreement float64
}

// computeProportion returns the proportion of values that satisfy predicate.
func computeProportion(values []float64, predicate func(float64) bool) float64 {
	return float64(len(analysis.Rows[float64](values).Filter(predicate))) / float64(len(values))
}

// assessStability matches each point's groups with the reference groups, and scores the groups and the rows.
func (s *Consensus) assessStability(env *stages.Env, rows *data.Rows, runs []*clustering, base *clustering, r *ConsensusResult) error {
	members := column.GroupRows(followup.Indices(rows.Len), base.labels, len(base.groups))
	jaccard := make([][]float64, len(base.groups)) // per group, with each point that has some of its rows
	majorityGroups := make([][]int32, len(runs))
	for i, other := range runs {
		contingency := partition.CrossTabulate(base.labels, other.labels)
		majorityGroups[i] = contingency.FindMajorityGroups()
		for g, index := range contingency.Jaccard() {
			if other != base && !math.IsNaN(index) {
				jaccard[g] = append(jaccard[g], index)
			}
		}
	}
	labels, points, agreement := make([]int32, rows.Len), make([]int, rows.Len), make([]float64, rows.Len)
	err := env.Workers.For(rows.Len, 1024, func(lo, hi int) {
		votes := make([]int, len(base.groups))
		for row := lo; row < hi; row++ {
			points[row] = countVotes(votes, runs, majorityGroups, row)
			labels[row], agreement[row] = selectMajorityGroup(votes, base.labels[row], points[row])
		}
	})
	r.Labels = rows.With(data.Categories(string(s.Column), labels, base.groups), data.Numbers("agreement", agreement), data.Integers("points", points))
	groups, means := make([]stabilityRow, len(base.groups)), make([]float64, len(base.groups))
	for g, name := range base.groups {
		means[g] = num.Mean(jaccard[g])
		groups[g] = stabilityRow{
			Group: name, N: len(members.Rows(g)), Jaccard: means[g], Agreement: num.Mean(selectObserved(agreement, members.Rows(g))),
			Recovered: computeProportion(jaccard[g], func(j float64) bool { return j >= minRecoveredJaccard }),
			Dissolved: computeProportion(jaccard[g], func(j float64) bool { return j <= maxDissolvedJaccard }),
		}
	}
	r.Groups, r.Agreement = analysis.BuildTable(groups, "group n jaccard recovered dissolved agreement"), meanIgnoringNaN(agreement)
	r.MinJaccard = slices.Min(slices.DeleteFunc(means, math.IsNaN))
	if r.UnassignedCount = len(analysis.FindIndices(rows.Len, func(row int) bool { return labels[row] < 0 })); r.UnassignedCount > 0 {
		env.Warnf("%d of %d rows have no group, because no point assigns them to one that matches a reference group", r.UnassignedCount, rows.Len)
	}
	return err
}

// countVotes fills votes with the points that assign row to each reference group, and returns the points that label it.
func countVotes(votes []int, runs []*clustering, majorityGroups [][]int32, row int) (points int) {
	clear(votes)
	for i, r := range runs {
		if label := r.labels[row]; label >= 0 {
			points++
			if majorityGroup := majorityGroups[i][label]; majorityGroup >= 0 {
				votes[majorityGroup]++
			}
		}
	}
	return points
}

// selectMajorityGroup returns the group with the most votes. Ties resolve to referenceLabel, or else to the first.
func selectMajorityGroup(votes []int, referenceLabel int32, points int) (group int32, agreement float64) {
	maxVotes := slices.Max(votes)
	if maxVotes == 0 {
		return referenceLabel, math.NaN() // a given partition can label a row that no point has
	}
	if group = referenceLabel; referenceLabel < 0 || votes[referenceLabel] < maxVotes {
		group = int32(slices.Index(votes, maxVotes))
	}
	return group, float64(maxVotes) / float64(points)
}
