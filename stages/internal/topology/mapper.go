package topology

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// MapperStage is the mapper stage.
var MapperStage = stages.Define(stages.Info{
	Name: "mapper", Version: 1, Summary: "Builds a Mapper graph, whose nodes are overlapping clusters of similar rows.",
}, (*Mapper).Run)

// Mapper is the inputs and parameters of the mapper stage.
type Mapper struct {
	geometry.Geometry
	Lens      *data.Table     `key:"lens" doc:"The lenses, usually from a lens step." optional:"true" rows:"data"`
	Lenses    stages.Columns  `key:"lenses" doc:"The lens columns: of lens, where the default is all columns, or otherwise of data." optional:"true" of:"-"`
	Intervals []int           `key:"intervals" doc:"The number of intervals per lens: one number, or one per lens." default:"10" min:"1" max:"1000"`
	Overlap   float64         `key:"overlap" doc:"The fraction of an interval that overlaps the next." default:"0.5" min:"0" below:"1"`
	Bins      int             `key:"bins" doc:"The number of histogram bins; the first empty bin sets a cell's clustering cutoff. More bins give more nodes." default:"10" min:"1" max:"1000"`
	Edges     mapper.EdgeRule `key:"edges" doc:"Which nodes that share a row are joined: all (nerve), or those of adjacent cells (grid)." default:"nerve" oneof:"nerve grid"`
	Resamples int             `key:"resamples" doc:"The number of random halves of the subjects on which stability is measured." default:"0" min:"0" max:"1000"`
	Label     stages.Column   `key:"label" doc:"A known class of each row, to compare the graph with. It does not affect the graph." optional:"true" affects:"labels label_correlation"`
}

// MapperResult is the outputs and metrics of the mapper stage.
type MapperResult struct {
	Graph   *data.Graph `key:"graph" doc:"The nodes with their rows, and the edges." rows:"data" drawn:"true"`
	Nodes   *data.Table `key:"nodes" doc:"Each node's number of rows and of subjects, its component, and its interval and mean on each lens." columns:"node size subjects component" drawn:"true"`
	Edges   *data.Table `key:"edges" doc:"The edges, with the number of rows that both nodes contain." columns:"from to shared"`
	Members *data.Table `key:"members" doc:"One row for each member row of each node." subjects:"data" columns:"node row"`
	Labels  *data.Table `key:"labels" doc:"With label: each node's most frequent label, and its proportion in the node." columns:"node label share" drawn:"true"`

	NodeCount                int      `doc:"The number of nodes." key:"nodes" uncounted:"true"`
	EdgeCount                int      `doc:"The number of edges." key:"edges" uncounted:"true"`
	Components               int      `key:"components" doc:"The number of connected components." uncounted:"true"`
	LargestComponentFraction float64  `key:"largest_share" doc:"The fraction of the rows that are in the component with the most rows."`
	Cycles                   int      `key:"cycles" doc:"The number of independent cycles, triangles included: edges - nodes + components." uncounted:"true"`
	PathLength               float64  `key:"path_length" doc:"The mean shortest path length between two connected nodes."`
	Stability                *float64 `key:"stability" doc:"With resamples: the proportion of row pairs whose graph distance is unchanged, minus that expected by chance. Larger is better; a trivial graph has 0."`
	StabilitySE              *float64 `key:"stability_se" doc:"The standard error of stability over the resamples."`
	LabelCorrelation         *float64 `key:"label_correlation" doc:"With label: the correlation between the labels' proportions among the nodes and among the rows."`
}

// Random implements [stages.Randomizer].
func (s *Mapper) Random() bool { return s.Resamples > 0 }

// Check implements [stages.Checker].
func (s *Mapper) Check(c *stages.Check) {
	key, input, names, known := "lenses", "data", []string(s.Lenses), true
	if in := c.Input("lens"); in != nil {
		if input = "lens"; len(names) == 0 {
			key, names, known = "lens", in.ColumnNames(), !in.IsOpen
		}
	}
	c.ReadFeatures(key, input, names...)
	for i, name := range names {
		if slices.Index(names, name) < i {
			c.Report(stages.Diagnostic{Key: key, Token: name, Message: fmt.Sprintf("%s lists %q twice", key, name)})
		}
		c.Emit("nodes", name+intervalSuffix, name+meanSuffix)
	}
	switch {
	case !known:
		c.Output("nodes").IsOpen = true
	case len(names) == 0:
		c.Report(stages.Diagnostic{
			Message: "mapper requires at least one lens",
			Hint:    "set lens to a lens step, or list columns of data under lenses",
		})
	case len(s.Intervals) != 1 && len(s.Intervals) != len(names):
		c.Errorf("intervals", "intervals has %d numbers; specify one, or one for each lens (there are %d)", len(s.Intervals), len(names))
	}
}

// Memory implements [stages.Sizer].
func (s *Mapper) Memory() (bytes int64, advice string) {
	// Each membership is stored in a tree, a node and the members table, and each is also encoded.
	const perMembership = 120
	cellsPerRow := 1.0
	for l := range s.getLensNames() {
		cellsPerRow *= min(float64(s.getIntervalCount(l)), 1/(1-s.Overlap))
	}
	memberships := min(float64(s.Data.Len)*min(cellsPerRow, mapper.MaxCellsPerRow), mapper.MaxMemberships)
	return s.EstimateFeatureMemory() + perMembership*int64(memberships), "use fewer lenses or less overlap"
}

func (s *Mapper) getLensNames() []string {
	if len(s.Lenses) > 0 {
		return s.Lenses
	}
	var names []string
	for _, c := range s.Lens.Columns {
		names = append(names, c.Name)
	}
	return names
}

func (s *Mapper) getIntervalCount(lens int) int { return s.Intervals[lens%len(s.Intervals)] }

// Run builds the graph.
func (s *Mapper) Run(env *stages.Env) (*MapperResult, error) {
	f, err := s.ReadFeatures(env)
	if err != nil {
		return nil, err
	}
	r := mapperRun{Mapper: s, env: env}
	if r.space, err = f.NewSpace(); err != nil {
		return nil, err
	}
	if err := r.readCover(); err != nil {
		return nil, err
	}
	labels, err := s.readLabels(env)
	if err != nil {
		return nil, err
	}
	g, err := r.buildGraph("trees", r.space.Rows(), "seed")
	if err != nil {
		return nil, err
	}
	result := r.buildResult(g, f)
	if labels != nil {
		result.Labels, result.LabelCorrelation = compareLabels(result.Graph.Members, labels)
	}
	if s.Resamples > 0 {
		result.Stability, result.StabilitySE, err = r.computeStability(g)
	}
	return result, err
}
