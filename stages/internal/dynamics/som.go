package dynamics

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/hclust"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/som"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// SOMStage defines the stage som.
var SOMStage = stages.Define(stages.Info{
	Name: "som", Version: 1, AssignsLabels: true,
	Summary: "Trains a self-organizing map, clusters its units, and assigns each subject the majority cluster of their visits.",
}, (*SOM).Run)

// SOM trains a self-organizing map.
type SOM struct {
	Cohort
	Width    int            `key:"width" doc:"The number of units per map row." default:"8" min:"2" max:"40"`
	Height   int            `key:"height" doc:"The number of map rows." default:"8" min:"1" max:"40"`
	Grid     string         `key:"grid" doc:"The topology of the grid." default:"rectangular" oneof:"rectangular hexagonal"`
	Mode     string         `key:"mode" doc:"Whether to train on all rows at once, or on one at a time." default:"batch" oneof:"batch online"`
	Epochs   int            `key:"epochs" doc:"The number of passes over the rows." default:"100" min:"1" max:"100000"`
	Clusters int            `key:"clusters" doc:"The number of clusters of units." default:"5" min:"1"`
	Linkage  hclust.Linkage `key:"linkage" doc:"The distance between two clusters of units." default:"ward" oneof:"ward complete average single"`
}

// SOMResult is the outputs and metrics of [SOM].
type SOMResult struct {
	Clusters *data.Table `key:"clusters" doc:"Each row's cluster, its best matching unit, and the distance to that unit." rows:"data" columns:"cluster unit distance"`
	Groups   *data.Table `key:"groups" doc:"Each subject's majority cluster, its fraction of the visits up to until, and whether another cluster ties. It requires a subject column." subjects:"data" columns:"cluster share visits tied"`
	Model    *SOMModel   `key:"model" doc:"The map, for apply."`
	Sizes    *data.Table `key:"sizes" doc:"The units and rows of each cluster, and the subjects whose majority it is." columns:"cluster units rows subjects" aggregate:"true" finding:"true" uncounted:"units"`
	Units    *data.Table `key:"units" doc:"Each unit's grid position, cluster and row count, and the number of subjects with a row in it." columns:"unit x y cluster rows subjects" aggregate:"true" uncounted:"unit x y"`
	Means    *data.Table `key:"means" doc:"The mean in each unit of the features, the time and the columns to describe." columns:"column unit mean subjects" aggregate:"true" uncounted:"unit"`
	Times    *data.Table `key:"times" doc:"With time, its percentiles over the rows of each cluster." columns:"cluster subjects p5 p25 p50 p75 p95" aggregate:"true"`

	QuantizationError float64 `key:"quantization_error" doc:"The mean distance from a row to its nearest unit."`
	TopographicError  float64 `key:"topographic_error" doc:"The fraction of rows whose two nearest units are not adjacent."`
	EmptyUnits        int     `key:"empty_units" doc:"Units that are nearest to no row." uncounted:"true"`
	Tied              int     `key:"tied" doc:"Subjects with as many visits in one cluster as in another."`
	NoVisit           int     `key:"no_visit" doc:"Subjects with no visit by the time until."`
}

// A SOMModel is the model of the som stage.
type SOMModel struct {
	Columns  []string  `json:"columns"`
	Codes    []float64 `json:"codes"`   // the codebook, row-major with a row per unit
	Cluster  []int32   `json:"cluster"` // of each unit, from 0
	Clusters int       `json:"clusters"`
}

// TypeName implements [data.Value].
func (*SOMModel) TypeName() string { return "self-organizing map" }

// Apply implements [stages.Model].
func (m *SOMModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	x, err := readFeatureMatrix(env, t, m.Columns)
	if err != nil {
		return nil, err
	}
	assignment, err := som.AssignUnits(env.Workers, &num.Matrix{Rows: len(m.Cluster), Cols: len(m.Columns), Data: m.Codes}, x)
	if err != nil {
		return nil, err
	}
	return m.buildAssignmentTable(&t.Rows, assignment), nil
}

func (m *SOMModel) buildAssignmentTable(rows *data.Rows, p *som.Assignment) *data.Table {
	return rows.With(geometry.NewNumberedCategory("cluster", m.Cluster, m.Clusters).Take(p.Best),
		geometry.NewOrdinalColumn("unit", len(m.Cluster)).Take(p.Best), data.Numbers("distance", p.Distance))
}

// Random implements [stages.Randomizer].
func (*SOM) Random() bool { return true }

// Check implements [stages.Checker].
func (s *SOM) Check(c *stages.Check) {
	s.checkCohort(c)
	if units := s.newGrid().UnitCount(); s.Clusters > units {
		c.Errorf("clusters", "a map of %d units cannot have %d clusters; lower clusters, or raise width and height", units, s.Clusters)
	}
	if s.Time != "" || c.Input("data").HasDuplicateSubjects {
		c.SetLookAhead(s.getHorizon())
	}
}

func (s *SOM) newGrid() som.Grid {
	return som.Grid{Width: s.Width, Height: s.Height, Hexagonal: s.Grid == "hexagonal"}
}

// Run trains the map.
func (s *SOM) Run(env *stages.Env) (*SOMResult, error) {
	visits, err := alignVisits(s.Data, s.Visits)
	if err != nil {
		return nil, err
	}
	x, names, err := s.readFeatures(env)
	if err != nil {
		return nil, err
	}
	described, err := s.selectDescribedColumns(visits, names)
	if err != nil {
		return nil, err
	}
	codes, err := s.trainCodebook(env, x)
	if err != nil {
		return nil, err
	}
	assignment, err := som.AssignUnits(env.Workers, codes, x)
	if err != nil {
		return nil, err
	}
	model := &SOMModel{Columns: names, Codes: codes.Data, Cluster: s.clusterUnits(codes, assignment), Clusters: s.Clusters}
	r := &SOMResult{
		Model: model, Clusters: model.buildAssignmentTable(&s.Data.Rows, assignment),
		QuantizationError: num.Mean(assignment.Distance), TopographicError: assignment.TopographicError(s.newGrid()),
	}
	s.describeUnits(r, assignment, described)
	return r, s.describeClusters(env, r, visits)
}

// trainCodebook returns the codebook, memoized across tasks that differ only in the clustering.
func (s *SOM) trainCodebook(env *stages.Env, x *num.Matrix) (*num.Matrix, error) {
	if units := s.newGrid().UnitCount(); x.Rows < units {
		return nil, stages.FitErrorf("the map has %v units, and data only %d rows; lower width and height", float64(units), x.Rows)
	}
	memoKey := stages.MemoKey{Name: "codes", Ignores: []string{"visits", "time", "until", "describe", "clusters", "linkage"}}
	return stages.Memoize(env, memoKey, func() (*num.Matrix, error) {
		t := som.NewTrainer(x, s.newGrid(), env.Rand())
		if s.Mode == "online" {
			return t.Codes, t.TrainOnline(env.Workers, s.Epochs)
		}
		return t.Codes, t.TrainBatch(env.Workers, s.Epochs)
	})
}

// clusterUnits returns each unit's cluster. Clusters are numbered by descending row count, then by first unit.
func (s *SOM) clusterUnits(codes *num.Matrix, assignment *som.Assignment) []int32 {
	labels := hclust.New(som.ComputeCodeDistances(codes), s.Linkage).Cut(s.Clusters)
	rows, order := make([]int, s.Clusters), geometry.MakeIndexRange[int32](s.Clusters)
	for _, unit := range assignment.Best {
		rows[labels[unit]]++
	}
	slices.SortStableFunc(order, func(a, b int32) int { return rows[b] - rows[a] })
	for unit, label := range labels {
		labels[unit] = int32(slices.Index(order, label))
	}
	return labels
}

func (s *SOM) describeUnits(r *SOMResult, assignment *som.Assignment, described []*data.Column) {
	n := s.newGrid().UnitCount()
	units, xs, ys, subjects := make([]rowGroup, n), make([]int, n), make([]int, n), make([]int, n)
	for unit, rows := range column.GroupRows(geometry.MakeIndexRange[int32](len(assignment.Best)), assignment.Best, n).Slices() {
		units[unit], subjects[unit] = rowGroup{rows: rows, assigned: rows}, countSubjects(&s.Data.Rows, rows)
		xs[unit], ys[unit] = unit%s.Width+1, unit/s.Width+1
	}
	labels := geometry.NewOrdinalColumn("unit", n)
	r.Units = data.NewTable(labels, data.Integers("x", xs), data.Integers("y", ys), geometry.NewNumberedCategory("cluster", r.Model.Cluster, s.Clusters),
		data.Integers("rows", geometry.CountByCode(assignment.Best, n)), data.Integers("subjects", subjects))
	r.Means, r.EmptyUnits = buildMeansTable(&s.Data.Rows, described, labels, units), len(findEqual(subjects, 0))
}

func (s *SOM) describeClusters(env *stages.Env, r *SOMResult, visits *data.Table) error {
	k, clusters := s.Clusters, r.Clusters.Column("cluster").Codes
	labels, majorities := geometry.NewNumberedCategory("cluster", geometry.MakeIndexRange[int32](k), k), clusters
	if s.Time != "" {
		times, err := visits.Complete(string(s.Time))
		if err != nil {
			return err
		}
		r.Times = buildTimesTable(&s.Data.Rows, times, clusters, labels)
	}
	if visits.Subject != nil {
		subjects, err := groupVisits(visits, string(s.Time), s.Until)
		if err != nil {
			return err
		}
		if err := s.assignMajorityClusters(env, r, subjects); err != nil {
			return err
		}
		majorities = r.Groups.Column("cluster").Codes
	}
	r.Sizes = data.NewTable(labels, data.Integers("units", geometry.CountByCode(r.Model.Cluster, k)),
		data.Integers("rows", geometry.CountByCode(clusters, k)), data.Integers("subjects", geometry.CountByCode(majorities, k)))
	return nil
}

// assignMajorityClusters assigns each subject the cluster with the most visits. The latest visit breaks a tie.
func (s *SOM) assignMajorityClusters(env *stages.Env, r *SOMResult, subjects [][]int32) error {
	n, clusters := len(subjects), r.Clusters.Column("cluster")
	majorities, fractions := slices.Repeat([]int32{-1}, n), slices.Repeat([]float64{math.NaN()}, n)
	counts, tied, firstRows := make([]int, n), make([]bool, n), make([]int32, n)
	for i, rows := range s.Data.GroupBySubject() {
		firstRows[i], counts[i] = rows[0], len(subjects[i])
		visited := clusters.Take(subjects[i]).Codes
		votes := geometry.CountByCode(visited, s.Clusters)
		maxVotes := slices.Max(votes)
		for _, cluster := range visited {
			if votes[cluster] == maxVotes {
				tied[i] = tied[i] || majorities[i] >= 0 && majorities[i] != cluster
				majorities[i], fractions[i] = cluster, float64(maxVotes)/float64(len(visited))
			}
		}
	}
	r.Groups = data.NewSubjectTable(s.Data.Subject.Take(firstRows), geometry.NewNumberedCategory("cluster", majorities, s.Clusters),
		data.Numbers("share", fractions), data.Integers("visits", counts), data.Booleans("tied", tied))
	r.Tied, r.NoVisit = len(findEqual(tied, true)), len(findEqual(counts, 0))
	if r.NoVisit == n {
		return stages.FitErrorf("no subject has a visit by time %v; raise until, which is in the unit of time", s.getHorizon())
	}
	if r.NoVisit > 0 {
		env.Warnf("there is no visit by time %v for %d of %d subjects; they have no cluster", s.getHorizon(), r.NoVisit, n)
	}
	if r.Tied > 0 {
		env.Warnf("two or more clusters tie for %d of %d subjects; each is assigned the one visited last", r.Tied, n)
	}
	return nil
}

var percentiles = []string{"p5", "p25", "p50", "p75", "p95"}

func buildTimesTable(all *data.Rows, times []float64, clusters []int32, labels *data.Column) *data.Table {
	k := labels.Len()
	subjects, quantiles := make([]int, k), num.NewMatrix(len(percentiles), k)
	boxes := figure.SummarizeBoxes(times, clusters, k).Boxes
	for cluster, rows := range column.GroupRows(geometry.MakeIndexRange[int32](len(clusters)), clusters, k).Slices() {
		b := boxes[cluster]
		for i, v := range []float64{b.Low, b.Lower, b.Median, b.Upper, b.High} {
			quantiles.Set(i, cluster, v)
		}
		subjects[cluster] = countSubjects(all, rows)
	}
	t := data.NewTable(labels, data.Integers("subjects", subjects))
	for i, name := range percentiles {
		t.Columns = append(t.Columns, data.Numbers(name, quantiles.Row(i)))
	}
	return t
}
