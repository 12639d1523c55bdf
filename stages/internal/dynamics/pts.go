package dynamics

import (
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/lens"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/pseudotime"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// PTSStage defines the stage pts.
var PTSStage = stages.Define(stages.Info{
	Name: "pts", Version: 1,
	Summary: "Builds pseudo time series: paths from an early row to a late one through the spanning trees of random samples.",
}, (*PTS).Run)

// PTS builds pseudo time series.
type PTS struct {
	geometry.Geometry
	Visits    *data.Table `key:"visits" doc:"The same rows, with the columns that start and end read; by default data." optional:"true" rows:"data"`
	Start     stages.Expr `key:"start" doc:"Where a series may start, such as complication == 0." of:"-"`
	End       stages.Expr `key:"end" doc:"Where a series may end, such as complication == 1." of:"-"`
	Resamples int         `key:"resamples" doc:"The number of series." default:"1000" min:"1" max:"100000"`
	Size      int         `key:"size" doc:"The rows in each sample. Larger samples give longer series." default:"50" min:"3" max:"5000"`
}

// PTSResult is the outputs and metrics of [PTS].
type PTSResult struct {
	Series  *Series     `key:"series" doc:"The rows of each series, in order." rows:"data" columns:"series position row" drawn:"true"`
	Points  *data.Table `key:"points" doc:"Each row's role, the number of series that pass through it, and its multidimensional scaling coordinates." rows:"data" columns:"role uses mds1 mds2" drawn:"true"`
	Example *data.Table `key:"example" doc:"The first sample, start and end first, with each point's parent in the spanning tree." columns:"point parent mds1 mds2" drawn:"true"`

	Starts     int     `key:"starts" doc:"Rows at which a series may start."`
	Ends       int     `key:"ends" doc:"Rows at which a series may end."`
	UnusedRows int     `key:"unused_rows" doc:"Rows in no series."`
	MeanLength float64 `key:"mean_length" doc:"The mean number of rows in a series."`
}

// Series are pseudo time series through the rows of a table. A row may be in any number of them.
type Series struct {
	data.Rows
	Paths [][]int32 `cbor:"Paths"` // each series, as positions in Rows
}

// TypeName implements [data.Value].
func (*Series) TypeName() string { return "pseudo time series" }

// Table implements [data.Tabular].
func (s *Series) Table() *data.Table { return buildStepTable(&s.Rows, s.Paths) }

// buildStepTable has a row for each step of each series.
func buildStepTable(rows *data.Rows, paths [][]int32) *data.Table {
	var series, positions, numbers []int
	for i, path := range paths {
		for position, row := range path {
			series, positions, numbers = append(series, i+1), append(positions, position+1), append(numbers, rows.RowNumber(int(row)))
		}
	}
	return data.NewTable(data.Integers("series", series), data.Integers("position", positions), data.Integers("row", numbers))
}

// Random implements [stages.Randomizer].
func (*PTS) Random() bool { return true }

// Check implements [stages.Checker].
func (s *PTS) Check(c *stages.Check) {
	declareVisitColumns(c, "start", s.Start.Columns()...)
	declareVisitColumns(c, "end", s.End.Columns()...)
}

// The roles of a row, as indices into roleNames.
const (
	startRole = iota
	endRole
	noRole
)

var roleNames = []string{"start", "end", "neither"}

// Run draws the series.
func (s *PTS) Run(env *stages.Env) (*PTSResult, error) {
	features, err := s.ReadFeatures(env)
	if err != nil {
		return nil, err
	}
	space, err := features.NewSpace()
	if err != nil {
		return nil, err
	}
	roles, err := s.assignRoles(env)
	if err != nil {
		return nil, err
	}
	sampler := pseudotime.Sampler{Space: space, Starts: findEqual(roles, startRole), Ends: findEqual(roles, endRole), Size: s.Size}
	if s.Size > s.Data.Len {
		sampler.Size = s.Data.Len
		env.Warnf("size exceeds the %d rows, so every series uses the same spanning tree of all rows; lower size", s.Data.Len)
	}
	paths, err := sampler.GenerateSeries(env.Workers, env.Rand(), s.Resamples)
	if err != nil {
		return nil, err
	}
	axes, err := stages.Memoize(env, stages.MemoKey{Name: "plane", Ignores: []string{"visits", "start", "end", "resamples", "size", "seed"}},
		func() ([][]float64, error) { return computePlanarMDS(env, space) })
	if err != nil {
		return nil, err
	}

	steps := slices.Concat(paths...)
	uses, mds1, mds2 := geometry.CountByCode(steps, s.Data.Len), data.Numbers("mds1", axes[0]), data.Numbers("mds2", axes[1])
	return &PTSResult{
		Series:  &Series{Rows: s.Data.Rows, Paths: paths},
		Points:  s.Data.With(data.Categories("role", roles, roleNames), data.Integers("uses", uses), mds1, mds2),
		Example: buildExampleTable(sampler.BuildTree(sampler.SampleRows(env.Rand().Split(0))), mds1, mds2),
		Starts:  len(sampler.Starts), Ends: len(sampler.Ends), UnusedRows: len(findEqual(uses, 0)),
		MeanLength: float64(len(steps)) / float64(len(paths)),
	}, nil
}

// assignRoles returns whether each row may start or end a series. At least one row has each role.
func (s *PTS) assignRoles(env *stages.Env) ([]int32, error) {
	visits, err := alignVisits(s.Data, s.Visits)
	if err != nil {
		return nil, err
	}
	starts, err := selectRows(env, "start", s.Start, visits)
	if err != nil {
		return nil, err
	}
	ends, err := selectRows(env, "end", s.End, visits)
	if err != nil {
		return nil, err
	}
	roles := slices.Repeat([]int32{noRole}, visits.Len)
	for _, row := range starts {
		roles[row] = startRole
	}
	var both []int
	for _, row := range ends {
		if roles[row] == startRole {
			both = append(both, int(row))
		}
		roles[row] = endRole
	}
	if len(both) > 0 {
		return nil, fmt.Errorf("start and end are both true in %s; make them mutually exclusive, such as early and late disease", visits.FormatRowNumbers(both...))
	}
	return roles, nil
}

// selectRows returns the rows, at least one, in which condition is true.
func selectRows(env *stages.Env, key string, condition stages.Expr, t *data.Table) ([]int32, error) {
	result, err := condition.Eval(env, key, t, nil)
	if err != nil {
		return nil, err
	}
	if result.Kind != data.Boolean {
		return nil, fmt.Errorf("%s: `%s` is of type %s, and must be true or false; use a comparison, as in x == 1", key, condition, result.Kind)
	}
	rows := findEqual(result.Values, 1)
	if len(rows) == 0 {
		return nil, stages.FitErrorf("%s is true in no row; check the expression against the values in the table", key)
	}
	if unknown := t.Len - len(rows) - len(findEqual(result.Values, 0)); unknown > 0 {
		env.Warnf("missing values leave %s unknown in %d of %d rows; a series may pass through them, but not %s there", key, unknown, t.Len, key)
	}
	return rows, nil
}

// computePlanarMDS returns two MDS axes. An axis beyond the rank of the data is all zeros.
func computePlanarMDS(env *stages.Env, space *metric.Space) ([][]float64, error) {
	axes, err := lens.ComputeMDS(env.Workers, space, 2)
	if rankErr, isRankError := errors.AsType[*lens.RankError](err); isRankError {
		if axes, err = nil, nil; rankErr.Rank == 1 {
			axes, err = lens.ComputeMDS(env.Workers, space, 1)
		}
		for len(axes) < 2 {
			axes = append(axes, make([]float64, space.Len()))
		}
	}
	return axes, err
}

func buildExampleTable(tree pseudotime.Tree, mds1, mds2 *data.Column) *data.Table {
	points := geometry.NewOrdinalColumn("point", len(tree.Rows))
	return data.NewTable(points, points.WithName("parent").Take(tree.Parent), mds1.Take(tree.Rows), mds2.Take(tree.Rows))
}
