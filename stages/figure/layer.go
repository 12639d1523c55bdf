package figure

// A Layer is a set of marks of one type in a panel. In every layer, NaN is a missing value, Series is a
// legend entry (empty for the neutral color), and Support is the subject count of each mark. A nil
// Support means that the marks do not summarize subjects, as in a BIC curve.
type Layer interface{ layer() }

// A Scatter has one point per row or subject. Unless the study enables row-level figures, it is
// drawn as a [Density] in which cells with small counts are suppressed.
type Scatter struct {
	X, Y []float64
	// Group colors each point by a level, and Value by a number. At most one is set.
	Group  []int32
	Levels []string
	Value  []float64
	Label  string // of Value
}

// A Density replaces a [Scatter] whose points may not be published. It is a uniform grid, in log space
// on a logarithmic axis. The report computes it from the stage's Scatter.
type Density struct {
	X, Y   [2]float64 // lower and upper bounds of the grid
	Counts [][]int    // indexed by Y in ascending order, then X; 0 is empty or suppressed
	// Group is the modal level of each cell, and Value the mean. At most one is set.
	Group  [][]int32
	Levels []string
	Value  [][]float64
	Label  string // of Value
}

// Traces are thin lines, one per subject or path. They are drawn only if the study enables
// row-level figures.
type Traces struct {
	Series string
	X, Y   [][]float64
}

// A Curve is a line, with an interval band if Lower and Upper are set.
type Curve struct {
	Series       string
	X, Y         []float64
	Lower, Upper []float64
	Support      []int
	Style        CurveStyle
	// Ticks flags the points at which a subject is censored. They are drawn only in row-level figures.
	Ticks []bool
}

// CurveStyle specifies how a curve's points are connected.
type CurveStyle uint8

// The values of [CurveStyle].
const (
	Line        CurveStyle = iota
	Steps                  // a survival curve, whose Support is the number at risk
	LineAndDots            // a metric along a sweep
	Dots                   // estimates, such as a persistence diagram
	Dashed                 // a reference, such as the diagonal
)

// Bars have one bar per level of the categorical axis, or one centered on each value of At.
// Multiple Bars layers in a panel are drawn as grouped bars.
type Bars struct {
	Series  string
	At      []float64
	Values  []float64
	Support []int // equal to Values if those are counts
}

// Boxes is a box plot with one box per level of the categorical axis. Multiple layers are drawn as grouped boxes.
type Boxes struct {
	Series string
	Boxes  []Box
}

// A Box summarizes N values. Its whiskers end at the 5th and 95th percentiles, because the minimum
// and maximum would disclose individual values. Lower and Upper are the quartiles.
type Box struct {
	N                               int
	Low, Lower, Median, Upper, High float64
}

// Intervals have one horizontal line per level of the Y axis, or per index if it has none: a forest
// plot, or without estimates a barcode. An infinite end is drawn as an arrow.
type Intervals struct {
	Series                 string
	Estimate, Lower, Upper []float64
	Labels                 []Text // drawn to the right of the panel, in tab-separated columns
	Header                 string // tab-separated headers of those columns
	Support                []int
}

// A Heatmap has one colored cell per level of Y and of X.
type Heatmap struct {
	Values  [][]float64 // by Y, then X
	Support [][]int
	Label   string
	// Diverging selects a diverging color map centered on zero.
	Diverging bool
	// Labels, if set, are drawn in the cells.
	Labels [][]Text
	// Marked lists the cells to highlight with a border, each as {y, x}.
	Marked [][2]int
}

// A Rule is a dashed reference line across the panel.
type Rule struct {
	Vertical bool
	At       float64
	Label    string
}

// AtRisk is the table of numbers at risk, under the X axis.
type AtRisk struct {
	Times  []float64
	Series []string
	Counts [][]int // by series, then time
}

// A WordCloud draws each word with an area proportional to its weight. It has no axes.
type WordCloud struct {
	Words   []string
	Weights []float64
	Series  []string // of each word; may be nil
	Support []int    // subject count of each word; a word with a small count is suppressed
}

// A Network is a node-link diagram without axes. The report makes it interactive: zoom, recoloring and selection.
type Network struct {
	Nodes []Node
	Links []Link
	// Colorings are the alternative node colorings; a static figure shows the first. Selecting a node lists its value in each.
	Colorings []Coloring
	// Routes are selectable paths, such as trajectories.
	Routes []Route
	// Ring selects a circular layout, with the nodes in order and fully labeled, for a cycle or a transition
	// diagram. Otherwise the report computes a stress layout.
	Ring     bool
	Directed bool
	// Tree selects a left-to-right layout of labeled boxes, with node 0 as the root and links from parent to child.
	Tree bool
}

// A Node is one node of a network.
type Node struct {
	Label Text
	// Size is the node's subject or row count, and the support of its colorings. It is 0 if the node does not summarize subjects.
	Size int
	// Tag is a short annotation, such as "root". It is drawn even if node labels are hidden.
	Tag string
}

// A Link connects two nodes. In a directed network it may be a self-loop.
type Link struct {
	From, To     int
	Weight       float64 // from 0 to 1, sets the line width; 0 selects the default width
	Label        string
	IsBackground bool // drawn lighter, as for an edge outside the spanning tree
	// Support is the smallest subject count that Label and Weight would disclose, or 0 if there is none.
	Support int
}

// A Coloring assigns a number or a level to each node.
type Coloring struct {
	Name   string
	Values []float64
	Group  []int32
	Levels []string
}

// A Route is a path through a network.
type Route struct {
	Name    string
	Series  string
	Nodes   []int
	Summary Text
}

func (Scatter) layer()   {}
func (Density) layer()   {}
func (Traces) layer()    {}
func (Curve) layer()     {}
func (Bars) layer()      {}
func (Boxes) layer()     {}
func (Intervals) layer() {}
func (Heatmap) layer()   {}
func (Rule) layer()      {}
func (AtRisk) layer()    {}
func (WordCloud) layer() {}
func (Network) layer()   {}
