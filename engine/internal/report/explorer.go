package report

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// An explorer is a masked network in the JSON form that page.js reads. All colors and labels are computed here.
type explorer struct {
	Title     string         `json:"title"`
	Nodes     []explorerNode `json:"nodes"`
	Links     []explorerLink `json:"links"`
	Colorings []coloring     `json:"colorings"`
	Routes    []route        `json:"routes"`
}

type explorerNode struct {
	X       int     `json:"x"` // from 0 to coordinateRange
	Y       int     `json:"y"`
	Radius  float64 `json:"r"`
	Label   string  `json:"label"`
	Members string  `json:"members"`
	Tag     string  `json:"tag"`
}

type explorerLink struct {
	From         int     `json:"from"`
	To           int     `json:"to"`
	Width        float64 `json:"width"`
	IsBackground bool    `json:"background"`
}

type coloring struct {
	Name   string   `json:"name"`
	Colors []string `json:"colors"`
	Values []string `json:"values"`
	Legend []swatch `json:"legend"`
}

type swatch struct {
	Color string `json:"color"`
	Label string `json:"label"`
}

type route struct {
	Name    string `json:"name"`
	Series  string `json:"series"`
	Summary string `json:"summary"`
	Nodes   []int  `json:"nodes"`
}

const coordinateRange = 1000

// A colorScale is the domain of all colorings of a figure that have the same name, so that facets are comparable.
type colorScale struct {
	low, high float64
	levels    []string
}

func (s *colorScale) include(c figure.Coloring) {
	for _, x := range c.Values {
		if isFinite(x) {
			s.low, s.high = min(s.low, x), max(s.high, x)
		}
	}
	for _, level := range c.Levels {
		if !slices.Contains(s.levels, level) {
			s.levels = append(s.levels, level)
		}
	}
}

// getColorMap returns the limits and the color map. Signed values get a diverging map that is centered on 0.
func (s *colorScale) getColorMap() (low, high float64, getColor func(float64) string) {
	if s.low < 0 && s.high > 0 {
		limit := max(-s.low, s.high)
		return -limit, limit, draw.GetDivergingColor
	}
	return s.low, s.high, draw.GetSequentialColor
}

// encodeExplorers returns the JSON of each network of f. A ring or tree needs no explorer, since all its labels are drawn.
func encodeExplorers(f figure.Figure, policy disclosure.Policy) (encoded []string) {
	var networks []figure.Network
	var titles []string
	scales := map[string]*colorScale{}
	for _, panel := range f.Panels {
		for _, layer := range panel.Layers {
			if n, ok := layer.(figure.Network); ok && !n.Ring && !n.Tree && len(n.Nodes) > 0 {
				networks, titles = append(networks, n), append(titles, panel.Title)
			}
		}
	}
	for _, n := range networks {
		for _, c := range n.Colorings {
			if scales[c.Name] == nil {
				scales[c.Name] = &colorScale{low: math.Inf(1), high: math.Inf(-1)}
			}
			scales[c.Name].include(c)
		}
	}
	for i, n := range networks {
		encoded = append(encoded, encodeExplorerJSON(n, titles[i], scales, policy))
	}
	return encoded
}

func encodeExplorerJSON(n figure.Network, title string, scales map[string]*colorScale, policy disclosure.Policy) string {
	e := explorer{
		Title: title,
		Nodes: buildExplorerNodes(n, policy),
		Links: mapSlice(n.Links, func(l figure.Link) explorerLink {
			return explorerLink{l.From, l.To, math.Round(14+float64(30*l.Weight)) / 10, l.IsBackground}
		}),
		Colorings: mapSlice(n.Colorings, func(c figure.Coloring) coloring { return newColoring(c, scales[c.Name]) }),
		Routes:    mapSlice(n.Routes, func(r figure.Route) route { return route{r.Name, r.Series, r.Summary.String(), r.Nodes} }),
	}
	if len(e.Colorings) == 0 {
		e.Colorings = []coloring{{Colors: slices.Repeat([]string{draw.NeutralColor}, len(n.Nodes))}}
	}
	b, err := json.Marshal(e)
	if err != nil {
		panic(err) // only if a link's weight is NaN, which is a bug in the stage
	}
	return string(b)
}

func buildExplorerNodes(n figure.Network, policy disclosure.Policy) []explorerNode {
	maxSize := max(1, slices.Max(mapSlice(n.Nodes, func(node figure.Node) int { return node.Size })))
	maxRadius := min(max(260/math.Sqrt(float64(len(n.Nodes))), 6), 30)
	nodes := make([]explorerNode, len(n.Nodes))
	for i, at := range draw.ComputeLayout(n) {
		size := n.Nodes[i].Size
		scale := 0.3 + float64(0.7*math.Sqrt(float64(size)/float64(maxSize)))
		nodes[i] = explorerNode{
			X: int(at[0] * coordinateRange), Y: int(at[1] * coordinateRange), Radius: math.Round(10*maxRadius*scale) / 10,
			Label: cmp.Or(n.Nodes[i].Label.String(), strconv.Itoa(i+1)), Tag: n.Nodes[i].Tag,
		}
		if policy.IsSmall(size) {
			nodes[i].Members = policy.SmallCountLabel()
		} else if size > 0 {
			nodes[i].Members = strconv.Itoa(size)
		}
	}
	return nodes
}

func newColoring(c figure.Coloring, scale *colorScale) coloring {
	out := coloring{Name: c.Name}
	add := func(color, value string) {
		out.Colors, out.Values = append(out.Colors, color), append(out.Values, value)
	}
	for i, level := range scale.levels {
		out.Legend = append(out.Legend, swatch{draw.GetCategoricalColor(i), level})
	}
	for _, g := range c.Group {
		if g < 0 {
			add(draw.MissingColor, "–")
		} else {
			add(draw.GetCategoricalColor(slices.Index(scale.levels, c.Levels[g])), c.Levels[g])
		}
	}
	low, high, getColor := scale.getColorMap()
	for _, x := range c.Values {
		if isFinite(x) {
			add(getColor((x-low)/cmp.Or(high-low, 1)), figure.Number(x).String())
		} else {
			add(draw.MissingColor, figure.Number(x).String())
		}
	}
	for t := 0.0; t <= 1 && (low < high || low == high && t == 0); t += 0.25 {
		out.Legend = append(out.Legend, swatch{getColor(t), figure.Number(low + float64(t*(high-low))).String()})
	}
	if slices.Contains(out.Colors, draw.MissingColor) {
		out.Legend = append(out.Legend, swatch{draw.MissingColor, "missing or suppressed"})
	}
	return out
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
