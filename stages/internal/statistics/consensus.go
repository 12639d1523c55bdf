package statistics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// ConsensusStage is the reducer that measures cluster stability.
var ConsensusStage = stages.Define(stages.Info{
	Name: "consensus", Version: 1, Summary: "Measures how well the groups found at the points of a sweep agree.",
}, (*Consensus).Run)

// Consensus is the consensus stage.
type Consensus struct {
	From      *stages.Points `key:"from" doc:"The groups at each point: of seeds, resamples or parameters."`
	Partition *data.Table    `key:"partition" doc:"A given partition to assess in place of a reference point, such as the fit to all subjects." optional:"true"`
	Column    stages.Column  `key:"column" doc:"The column that holds each row's group." of:"from" default:"cluster"`
	Reference string         `key:"reference" doc:"The point whose groups are assessed: central has the highest mean agreement with the others, and first is the first point." default:"central" oneof:"central first"`

	PartitionColumn stages.Column `key:"partition_column" doc:"The groups in partition; by default the same name as column." of:"partition" optional:"true" omitempty:"true"`
}

// ConsensusResult holds the outputs and metrics of the consensus stage.
type ConsensusResult struct {
	Labels *data.Table `key:"labels" doc:"Each row's most frequent group under the column's name, the proportion of points that agree, and the number of points." rows:"from"`
	Groups *data.Table `key:"groups" doc:"Each reference group's Jaccard stability, and its rows' mean agreement." aggregate:"true" finding:"true" columns:"group n jaccard recovered dissolved agreement"`
	Runs   *data.Table `key:"runs" doc:"Each point's mean adjusted Rand index with the others, and that with the reference." aggregate:"true" uncounted:"groups" columns:"point groups n ari ari_reference reference"`
	Pairs  *data.Table `key:"pairs" doc:"The adjusted Rand index of each pair of points." aggregate:"true" columns:"first second ari"`

	Points          int     `key:"points" doc:"The points compared." uncounted:"true"`
	FitFailureCount int     `key:"unfit" doc:"The points excluded because the method could not be fitted there." uncounted:"true"`
	UnassignedCount int     `key:"unplaced" doc:"The rows that no point assigns to a group that matches a reference group."`
	ARI             float64 `key:"ari" doc:"The mean adjusted Rand index over all pairs of points."`
	MinARI          float64 `doc:"The minimum adjusted Rand index over all pairs of points." key:"min_ari"`
	MinJaccard      float64 `key:"min_jaccard" doc:"The stability of the least stable group."`
	Agreement       float64 `key:"agreement" doc:"The mean agreement of the rows."`
}

// maxPoints bounds the cost, which is quadratic in the number of points.
const maxPoints = 1000

// Check implements [stages.Checker].
func (s *Consensus) Check(c *stages.Check) {
	analysis.RejectSubjectColumn(c, "column")
	if in := c.Input("from"); in.HasMixedOrigins {
		if in.Subject == "" || in.HasDuplicateSubjects {
			c.Errorf("from", "the points of from have different rows, which can be matched only with one row per subject; list under over only the axes that preserve the rows")
		}
		c.Output("labels").Origin = c.Task
	}
	s.checkPartition(c)
	if s.Column == "agreement" || s.Column == "points" {
		c.Errorf("column", "column %q conflicts with an output column of consensus; rename it with derive", s.Column)
	}
	c.Emit("labels", string(s.Column), "agreement", "points")
}

func (s *Consensus) checkPartition(c *stages.Check) {
	in, given := c.Input("from"), c.Input("partition")
	if given == nil {
		if s.PartitionColumn != "" {
			c.Errorf("partition_column", "partition_column requires partition")
		}
		return
	}
	if s.PartitionColumn == "" {
		c.Read("partition", "partition", string(s.Column))
	}
	if s.Reference != "central" {
		c.Errorf("reference", "reference and partition are mutually exclusive")
	}
	if given.Origin != in.Origin {
		if given.Subject == "" || in.Subject == "" || given.HasDuplicateSubjects || in.HasDuplicateSubjects {
			c.Errorf("partition", "partition and from have different rows, which can be matched only with one row per subject")
		}
		c.Output("labels").Origin = c.Task
	}
}

// clustering holds the groups at one sweep point.
type clustering struct {
	name   string
	labels []int32 // over the rows of all points; -1 for a row without a group at this point
	groups []string
	ari    []float64 // with each clustering; NaN with itself
}

// Run compares the points.
func (s *Consensus) Run(env *stages.Env) (*ConsensusResult, error) {
	rows, runs, given, err := s.loadClusterings()
	if err != nil {
		return nil, err
	}
	r := &ConsensusResult{Points: len(runs), FitFailureCount: len(s.From.Tables) - len(runs)}
	if r.FitFailureCount > 0 {
		env.Warnf("%v of %v points could not be fitted and are excluded, which may overstate the stability", float64(r.FitFailureCount), float64(len(s.From.Tables)))
	}
	if err := computePairwiseARI(env.Workers, runs); err != nil {
		return nil, err
	}
	var indices []float64
	if r.Pairs, indices = buildPairTable(runs); len(indices) == 0 {
		return nil, stages.FitErrorf("no two points have groups for the same rows, so there is nothing to compare")
	}
	r.ARI, r.MinARI = num.Mean(indices), slices.Min(indices)
	reference, err := s.selectReference(runs, given)
	if err != nil {
		return nil, err
	}
	r.Runs = buildRunTable(runs, reference)
	return r, s.assessStability(env, rows, runs, reference, r)
}

// selectReference returns the clustering whose groups are assessed.
func (s *Consensus) selectReference(runs []*clustering, given *clustering) (*clustering, error) {
	if given != nil {
		given.ari = analysis.Map(runs, func(r *clustering) float64 { return partition.AdjustedRand(given.labels, r.labels) })
		if math.IsNaN(meanIgnoringNaN(given.ari)) {
			return nil, stages.FitErrorf("partition has groups for none of the rows of from")
		}
		return given, nil
	}
	reference := runs[0]
	if s.Reference == "central" {
		reference = runs[argsortAscending(analysis.Map(runs, func(r *clustering) float64 { return -meanIgnoringNaN(r.ari) }))[0]]
	}
	if math.IsNaN(meanIgnoringNaN(reference.ari)) {
		return nil, stages.FitErrorf("the first point has groups for none of the other points' rows; set reference: central")
	}
	return reference, nil
}

// meanIgnoringNaN returns the mean of the values that are not NaN.
func meanIgnoringNaN(values []float64) float64 {
	return num.Mean(selectObserved(values, followup.Indices(len(values))))
}

// loadClusterings returns the union of the rows of the inputs, and over those rows the groups of each
// fitted point and of the given partition, which is nil if the step has none.
func (s *Consensus) loadClusterings() (rows *data.Rows, runs []*clustering, given *clustering, err error) {
	fitted := analysis.FindIndices(len(s.From.Tables), func(i int) bool { return s.From.Tables[i] != nil })
	switch {
	case len(fitted) < 2:
		return nil, nil, nil, stages.FitErrorf("from must have at least 2 fitted points, but has %v", float64(len(fitted)))
	case len(fitted) > maxPoints:
		return nil, nil, nil, fmt.Errorf("from has %d points, and at most %d can be compared; sweep over fewer", len(fitted), maxPoints)
	}
	tables := analysis.Map(fitted, func(point int) *data.Table { return s.From.Tables[point] })
	if s.Partition != nil {
		tables = slices.Insert(tables, 0, s.Partition)
	}
	rows, locate := unionRows(tables)
	runs = make([]*clustering, len(fitted))
	for i, point := range fitted {
		if runs[i], err = readClustering(s.From.Tables[point], s.Column, s.formatPointName(point), locate); err != nil {
			return nil, nil, nil, err
		}
	}
	if s.Partition != nil {
		given, err = readClustering(s.Partition, cmp.Or(s.PartitionColumn, s.Column), "partition", locate)
	}
	return rows, runs, given, err
}

func readClustering(t *data.Table, columnName stages.Column, name string, locate func(*data.Rows) []int32) (*clustering, error) {
	column := t.Column(string(columnName))
	if column == nil {
		return nil, fmt.Errorf("the point %s has no column %q", name, columnName)
	}
	if column = column.AsCategory(); len(column.Levels) > maxPoints {
		return nil, fmt.Errorf("column %q has %d distinct values at %s, too many for group labels; set column to the column of labels",
			columnName, len(column.Levels), name)
	}
	return &clustering{name: name, labels: column.Take(locate(&t.Rows)).Codes, groups: column.Levels}, nil
}

func (s *Consensus) formatPointName(point int) string {
	return strings.Join(analysis.Map(s.From.Axes, func(axis *data.Column) string {
		return design.FormatTermName(axis.Name, axis.At(point).String())
	}), ", ")
}

func computePairwiseARI(w parallel.Workers, runs []*clustering) error {
	for _, r := range runs {
		r.ari = slices.Repeat([]float64{math.NaN()}, len(runs))
	}
	return w.For(len(runs)*len(runs), 8, func(lo, hi int) {
		for pair := lo; pair < hi; pair++ {
			if i, j := pair/len(runs), pair%len(runs); i < j {
				ari := partition.AdjustedRand(runs[i].labels, runs[j].labels)
				runs[i].ari[j], runs[j].ari[i] = ari, ari
			}
		}
	})
}

// pairRow is a row of the pairs table.
type pairRow struct {
	First, Second string
	ARI           float64
}

// buildPairTable returns the pairs table and its defined adjusted Rand indices.
func buildPairTable(runs []*clustering) (*data.Table, []float64) {
	var pairs []pairRow
	for i, first := range runs {
		for j := i + 1; j < len(runs); j++ {
			pairs = append(pairs, pairRow{first.name, runs[j].name, first.ari[j]})
		}
	}
	return analysis.BuildTable(pairs, "first second ari"), slices.DeleteFunc(analysis.Map(pairs, func(p pairRow) float64 { return p.ARI }), math.IsNaN)
}

// runRow is a row of the runs table.
type runRow struct {
	Point             string
	Groups, N         int
	ARI, ARIReference float64
	Reference         bool
}

func buildRunTable(runs []*clustering, reference *clustering) *data.Table {
	return analysis.BuildTable(analysis.Map(runs, func(r *clustering) runRow {
		labeled := analysis.FindIndices(len(r.labels), func(i int) bool { return r.labels[i] >= 0 })
		return runRow{r.name, len(r.groups), len(labeled), meanIgnoringNaN(r.ari), reference.ari[slices.Index(runs, r)], r == reference}
	}), "point groups n ari ari_reference reference")
}
