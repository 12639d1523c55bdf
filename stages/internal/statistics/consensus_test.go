package statistics

import (
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// The second point only renames the first one's groups, the third moves a row, and the fourth could not be fitted.
func TestConsensusMatchesGroupsByTheirRows(t *testing.T) {
	s := stagetest.New[Consensus](ConsensusStage)
	s.From = &stages.Points{Axes: []*data.Column{data.Integers("seed", []int{1, 2, 3, 4})}}
	for _, labels := range []string{"a a a b b b", "z z z y y y", "a a b b b b"} {
		s.From.Tables = append(s.From.Tables, data.NewTable(data.Texts("cluster", strings.Fields(labels))))
	}
	s.From.Tables = append(s.From.Tables, nil)
	r := mustRun(t, s.Run)
	assertCells(t, r.Labels, "cluster", "a a a b b b")
	assertClose(t, "the moved row's agreement", r.Labels.Column("agreement").Values[2], 2.0/3, 1e-12)
	assertClose(t, "the stability of a", r.Groups.Column("jaccard").Values[0], (1+2.0/3)/2, 1e-12)
	assertClose(t, "the stability of b", r.Groups.Column("jaccard").Values[1], (1+3.0/4)/2, 1e-12)
	// Of 15 pairs of rows, 6 are together at the first point, 7 at the third, and 4 at both.
	const expectedPairs = 6.0 * 7 / 15
	assertClose(t, "min_ari", r.MinARI, (4-expectedPairs)/(6.5-expectedPairs), 1e-12)
	if r.Points != 3 || r.FitFailureCount != 1 {
		t.Errorf("%d points were compared and %d excluded, expected 3 and 1", r.Points, r.FitFailureCount)
	}
}

// The second point is a bootstrap sample, whose copy of subject a must not count as a subject.
func TestConsensusAssessesGivenPartition(t *testing.T) {
	s := stagetest.New[Consensus](ConsensusStage)
	s.Partition, s.PartitionColumn = stagetest.ParseTable(t, "id,stage\na,early\nb,early\nc,late\nd,late\n", "id"), "stage"
	s.From = &stages.Points{Axes: []*data.Column{data.Integers("seed", []int{1, 2})}, Tables: []*data.Table{
		stagetest.ParseTable(t, "id,cluster\nd,1\nc,2\nb,2\na,2\n", "id"),
		stagetest.ParseTable(t, "id,cluster\na,1\na (bootstrap copy 2),1\nc,2\nd,2\n", "id"),
	}}
	r := mustRun(t, s.Run)
	assertCells(t, r.Groups, "group", "early late")
	assertCells(t, r.Labels, "points", "2 1 2 2")
	assertClose(t, "the stability of early", r.Groups.Column("jaccard").Values[0], (2.0/3+1)/2, 1e-12)
	assertClose(t, "the stability of late", r.Groups.Column("jaccard").Values[1], (1.0/2+1)/2, 1e-12)
	assertClose(t, "the second point's ari_reference", r.Runs.Column("ari_reference").Values[1], 1, 0)
}
