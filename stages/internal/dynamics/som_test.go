package dynamics

import (
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestSOMAssignsMajorityCluster(t *testing.T) {
	cohort := stagetest.ParseTable(t, `
id,day,x
a,0,1
a,1,2
a,2,91
b,5,92
b,0,3
c,9,4
c,7,5
d,0,93`, "id")
	for _, c := range []struct {
		until         *float64
		cluster, tied string
	}{
		{nil, "1,2,1,2", "false,true,false,false"},
		{new(2.0), "1,1,,2", "false,false,false,false"},
	} {
		s := stagetest.New[SOM](SOMStage)
		s.Data, s.Columns, s.Time, s.Until = cohort, stages.Features{"x"}, "day", c.until
		s.Width, s.Height, s.Clusters = 3, 1, 2
		groups := runStage(t, 1, s.Run).Groups
		cluster, tied := strings.Join(stagetest.FormatCells(groups.Column("cluster")), ","), strings.Join(stagetest.FormatCells(groups.Column("tied")), ",")
		if cluster != c.cluster || tied != c.tied {
			t.Errorf("clusters %s and ties %s, expected %s and %s", cluster, tied, c.cluster, c.tied)
		}
	}
}

func TestSOMApplyMatchesTraining(t *testing.T) {
	s := stagetest.New[SOM](SOMStage)
	s.Data, s.Columns = simulateCohort(t, 1, new(30)).Cohort, stages.Features{"X", "Y"}
	r, rows := runStage(t, 1, s.Run), []int32{400, 7}
	applied := runStage(t, 0, func(env *stages.Env) (*data.Table, error) { return r.Model.Apply(env, s.Data.Take(rows)) })
	for _, c := range r.Clusters.Take(rows).Columns {
		if actual, expected := stagetest.FormatCells(applied.Column(c.Name)), stagetest.FormatCells(c); !slices.Equal(actual, expected) {
			t.Errorf("%s is %v, expected %v", c.Name, actual, expected)
		}
	}
	if sizes := r.Sizes.Column("rows").Values; !slices.IsSortedFunc(sizes, func(a, b float64) int { return int(b - a) }) {
		t.Errorf("clusters should be numbered by descending size, but have %v rows", sizes)
	}
}
