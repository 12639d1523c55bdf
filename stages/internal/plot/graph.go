package plot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

func (s *Plot) checkGraph(c *stages.Check) {
	hasGraph := c.Input("graph") != nil
	switch {
	case hasGraph == (c.Input("edges") != nil):
		c.Errorf("", "a graph plot requires either graph, naming a mapper step, or edges")
	case !hasGraph && c.Input("trajectories") != nil:
		c.Errorf("trajectories", "trajectories requires graph; set graph instead of edges")
	case !hasGraph:
		c.Read("edges", "data", "node", "subjects")
		c.Read("edges", "edges", append([]string{"from", "to"}, s.Facet...)...)
	}
}

// escapeColorName prefixes a color column's name if it collides with a column of the figure.
func escapeColorName(name string) string {
	if slices.Contains([]string{"facet", "node", "rows", "subjects"}, name) {
		return "color_" + name
	}
	return name
}

func (s *Plot) runGraph(env *stages.Env) (*Result, error) {
	if s.Graph == nil {
		return s.runTables()
	}
	positions, unmatched := s.Graph.LocateAll(&s.Data.Rows)
	if unmatched != "" {
		return nil, fmt.Errorf("data has no values for %s of the graph; set data to the table that the graph was built from", unmatched)
	}
	t := s.Data.Take(positions)
	r := &Result{Values: data.NewTable(), Edges: data.NewTable(), Rows: t.Len}
	members, panels := s.Graph.Members, 1
	if len(s.Facet) > 0 {
		facet, err := s.buildFacetColumn(t)
		if err != nil {
			return nil, err
		}
		members, panels = splitMembers(members, facet), len(facet.Levels)
		r.Values.Columns = append(r.Values.Columns, repeatLevels(facet, len(s.Graph.Members)))
		r.Edges.Columns = append(r.Edges.Columns, repeatLevels(facet, len(s.Graph.Edges)))
	}
	var nodes, from, to []int32
	for v := range s.Graph.Members {
		nodes = append(nodes, int32(v)+1)
	}
	for _, e := range s.Graph.Edges {
		from, to = append(from, e.From+1), append(to, e.To+1)
	}
	r.Edges = data.NewTable(append(r.Edges.Columns, data.Integers("from", slices.Repeat(from, panels)), data.Integers("to", slices.Repeat(to, panels)))...)
	columns := slices.Concat(r.Values.Columns, []*data.Column{data.Integers("node", slices.Repeat(nodes, panels))}, buildCountColumns(&t.Rows, members))
	for _, name := range s.Color {
		colors, err := computeNodeColors(env, t.Column(name), members)
		if err != nil {
			return nil, err
		}
		columns = append(columns, colors...)
	}
	r.Values = data.NewTable(columns...)
	var err error
	r.Routes, err = s.buildRouteTable()
	return r, errors.Join(err, r.Values.Validate())
}

// splitMembers returns the rows of every node in the first panel, then in the second, and so on.
func splitMembers(members [][]int32, facet *data.Column) [][]int32 {
	panelMembers := make([][]int32, len(members)*len(facet.Levels))
	for v, rows := range members {
		for _, row := range rows {
			i := int(facet.Codes[row])*len(members) + v
			panelMembers[i] = append(panelMembers[i], row)
		}
	}
	return panelMembers
}

// repeatLevels returns a column that contains each level of c count times.
func repeatLevels(c *data.Column, count int) *data.Column {
	var codes []int32
	for code := range c.Levels {
		codes = append(codes, slices.Repeat([]int32{int32(code)}, count)...)
	}
	return data.Categories(c.Name, codes, c.Levels)
}

// computeNodeColors returns each node's mean of c, or its most frequent level and the proportion of every level.
func computeNodeColors(env *stages.Env, c *data.Column, members [][]int32) ([]*data.Column, error) {
	missing := 0
	for row := range c.Len() {
		if c.IsMissing(row) {
			missing++
		}
	}
	if missing > 0 {
		env.Warnf("%s is missing in %d of %d rows, which are excluded from their nodes' colours", c.Name, missing, c.Len())
	}
	if c.Kind < data.Date {
		return []*data.Column{buildMeanColumn(escapeColorName(c.Name), c, members)}, nil
	}
	c = c.AsCategory()
	if err := checkLevels("color", c); err != nil {
		return nil, err
	}
	labels, majorities := mapper.Labels{Codes: c.Codes, Levels: len(c.Levels)}, make([]int32, len(members))
	for v, rows := range members {
		majorities[v], _ = labels.FindMajority(rows)
	}
	columns := []*data.Column{data.Categories(escapeColorName(c.Name), majorities, c.Levels)}
	for code, level := range c.Levels {
		indicator := make([]float64, len(c.Levels))
		indicator[code] = 1
		columns = append(columns, buildMeanColumn(design.FormatTermName(c.Name, level), data.Numbers("", indicator).Take(c.Codes), members))
	}
	return columns, nil
}

// buildRouteTable returns a row for each node along each trajectory, or nil.
func (s *Plot) buildRouteTable() (*data.Table, error) {
	t := s.Trajectories
	if t == nil {
		return nil, nil
	}
	if !slices.EqualFunc(t.Members, s.Graph.Members, slices.Equal) {
		return nil, errors.New("the trajectories were computed on another graph; use the same graph in both steps")
	}
	var trajectory, nodes []int32
	for i, path := range t.Paths {
		for _, node := range path {
			trajectory, nodes = append(trajectory, int32(i)), append(nodes, node+1)
		}
	}
	return data.NewTable(append(t.Columns(trajectory), data.Integers("node", nodes))...), nil
}

// runTables plots graphs that are specified as tables, such as the output of collect over a sweep.
func (s *Plot) runTables() (*Result, error) {
	nodes, err := s.selectWithFacet(s.Data, "node", "subjects")
	if err != nil {
		return nil, err
	}
	edges, err := s.selectWithFacet(s.Edges, "from", "to")
	if err != nil {
		return nil, err
	}
	for _, name := range s.Color {
		c, err := aesthetic{key: "color", scale: inferred}.castColumn(s.Data.Column(name))
		if err != nil {
			return nil, err
		}
		nodes.Columns = append(nodes.Columns, c.WithName(escapeColorName(name)))
	}
	r := &Result{Values: nodes, Edges: edges, Rows: nodes.Len}
	_, err = buildNetworks(r)
	return r, err
}

// selectWithFacet returns the facet of t, if any, followed by the named columns, which must have no missing value.
func (s *Plot) selectWithFacet(t *data.Table, names ...string) (*data.Table, error) {
	var columns []*data.Column
	if len(s.Facet) > 0 {
		facet, err := s.buildFacetColumn(t)
		if err != nil {
			return nil, err
		}
		columns = append(columns, facet)
	}
	for _, name := range names {
		if _, err := t.Complete(name); err != nil {
			return nil, err
		}
		columns = append(columns, t.Column(name))
	}
	return data.NewTable(columns...), nil
}
