package clusters

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestMatchLabelsMatchesBySubject(t *testing.T) {
	s := stagetest.New[MatchLabels](MatchLabelsStage)
	s.Data = stagetest.ParseTable(t, "id,cluster\nf,3\ne,1\nd,1\nc,2\nb,2\na,2\nnew,1\nunlabeled,\n", "id")
	s.Reference = stagetest.ParseTable(t, "id,cluster\na,high\nb,high\nc,low\nd,low\ne,low\nf,low\n", "id")
	r := mustRun(t, s.Run)
	expected := []string{"unmatched 3", "low", "low", "high", "high", "high", "low", ""}
	if actual := stagetest.FormatCells(r.Labels.Column("cluster")); !slices.Equal(actual, expected) || r.UnmatchedCount != 1 {
		t.Errorf("labels = %q with %d unmatched, expected %q with 1", actual, r.UnmatchedCount, expected)
	}
	assertClose(t, "agreement", r.Agreement, 4.0/6, 0)

	s.Reference = stagetest.ParseTable(t, "id,cluster\nx,high\ny,low\n", "id")
	if _, err := s.Run(stagetest.NewEnv(t)); err == nil {
		t.Error("a reference without shared subjects was accepted")
	}
}
