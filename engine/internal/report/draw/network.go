package draw

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// A diagram is a network laid out in a panel.
type diagram struct {
	*panel
	figure.Network
	centers         []vg.Point
	radii           []vg.Length
	labels          [][]string
	labelsFitInside bool      // the labels fit inside the nodes
	outwardAngles   []float64 // angle from the centroid to each node, on which its self-loop and label are drawn
	hasLoop         []bool
}

func (p *panel) addNetwork(n figure.Network) {
	p.hidesAxes = true
	color := func(int) string { return "#c6dbef" }
	var coloring figure.Coloring
	if len(n.Colorings) > 0 {
		coloring = n.Colorings[0]
		color = p.registerColoring(coloring, glyphDot)
	}
	if coloring.Levels != nil && n.Routes == nil {
		p.legend.title = cmp.Or(p.legend.title, coloring.Name)
	}
	var routes []string
	for _, r := range n.Routes {
		routes = append(routes, r.Series)
	}
	p.legend.registerSorted(routes)
	for _, name := range routes {
		p.legend.registerSeries(name, glyphLine)
	}
	if n.Tree && len(n.Nodes) > 0 {
		p.layers = append(p.layers, func() { p.drawTree(n, color) })
		return
	}
	d := &diagram{panel: p, Network: n, hasLoop: make([]bool, len(n.Nodes))}
	p.layers = append(p.layers, func() {
		if len(n.Nodes) == 0 {
			p.drawEmptyNotice()
			return
		}
		d.layOut()
		labelLinks := d.drawLinks()
		d.drawRoutes()
		d.drawNodes(color)
		d.drawNodeLabels(color)
		callAll(labelLinks)
	})
	if !n.Ring {
		p.addGroupLabels(coloring.Levels, coloring.Group, func(i int) vg.Point { return d.centers[i] })
	}
}

// layOut computes the positions, labels and radii of the nodes. A node's area is proportional to its size.
func (d *diagram) layOut() {
	const maxLabeledNodes = 30 // more labels than this would occlude a network that is not a ring
	n := float64(len(d.Nodes))
	d.labels, d.labelsFitInside = make([][]string, len(d.Nodes)), true
	maxSize := 0
	for i, node := range d.Nodes {
		if maxSize = max(maxSize, node.Size); d.Ring || n <= maxLabeledNodes {
			d.labels[i] = smallText.wrap(node.Label.String(), 130, 8)
		}
		d.labelsFitInside = d.labelsFitInside && len(d.labels[i]) <= 1 && smallText.measureWidth(d.labels[i]...) < 40
	}
	side := d.size.X * vg.Length(clamp(math.Sqrt(n)/9, 0.8, 1.6))
	if d.Ring {
		side = vg.Length(max(90+18*min(n, 9), 17*n))
		if d.Directed { // space for arrows and their labels between the nodes
			side = max(side, vg.Length(32*min(n, 20)))
		}
	}
	d.positionNodes(side)

	radius := vg.Length(clamp(0.5*d.estimateSpacing(), 2, 11))
	if d.Ring && d.labelsFitInside {
		radius = 22
	}
	minRadius := max(1.3, radius/4)
	if labelWidth := smallText.measureWidth(slices.Concat(d.labels...)...); d.labelsFitInside && labelWidth > 0 {
		if d.labelsFitInside = d.Ring || labelWidth/2+2 <= radius; d.labelsFitInside {
			minRadius = max(labelWidth/2+3, 7)
		}
	}
	for i, node := range d.Nodes {
		scale := 0.6
		if maxSize > 0 {
			scale = math.Sqrt(float64(max(node.Size, 0)) / float64(maxSize))
		}
		d.radii = append(d.radii, max(minRadius, radius*vg.Length(scale)))
		d.extendBounds(newCenteredRect(d.centers[i], 2*d.radii[i], 2*d.radii[i]))
	}
}

func (d *diagram) positionNodes(side vg.Length) {
	for _, at := range ComputeLayout(d.Network) {
		d.centers = append(d.centers, newPoint(at[0], at[1]).Scale(side))
	}
	if d.Ring && len(d.centers) == 2 { // horizontal instead of vertical
		d.centers = []vg.Point{{}, {X: side}}
	}
	box := computeBounds(d.centers)
	d.size = box.Size()
	var centroid vg.Point
	for i := range d.centers {
		d.centers[i] = d.centers[i].Sub(box.Min)
		centroid = centroid.Add(d.centers[i].Scale(1 / vg.Length(len(d.centers))))
	}
	for _, at := range d.centers {
		d.outwardAngles = append(d.outwardAngles, angleOf(at.Sub(centroid)))
	}
}

// estimateSpacing returns the median link length, or the spacing of a uniform grid of the nodes if that is smaller.
func (d *diagram) estimateSpacing() float64 {
	gridSpacing := float64(max(d.size.X, d.size.Y, 30)) / math.Sqrt(float64(len(d.Nodes)))
	var lengths []float64
	for _, l := range d.Links {
		if l.From != l.To && !l.IsBackground {
			lengths = append(lengths, float64(norm(d.centers[l.From].Sub(d.centers[l.To]))))
		}
	}
	if lengths == nil {
		return gridSpacing
	}
	return min(gridSpacing, median(lengths))
}

// drawRoutes colors the links along each route. Series that share a link are drawn as parallel lines.
func (d *diagram) drawRoutes() {
	var links [][2]int
	seriesByLink := map[[2]int][]string{}
	for _, r := range d.Routes {
		for i := 1; i < len(r.Nodes); i++ {
			link := [2]int{min(r.Nodes[i-1], r.Nodes[i]), max(r.Nodes[i-1], r.Nodes[i])}
			if seriesByLink[link] == nil {
				links = append(links, link)
			}
			if !slices.Contains(seriesByLink[link], r.Series) {
				seriesByLink[link] = append(seriesByLink[link], r.Series)
			}
		}
	}
	const width, maxBundleWidth = 1.8, 7
	var lines pathBatch
	for _, link := range links {
		from, to := d.centers[link[0]], d.centers[link[1]]
		slices.Sort(seriesByLink[link])
		for i, name := range seriesByLink[link] {
			shift := newPolarPoint(min(width, maxBundleWidth/vg.Length(len(seriesByLink[link])))*(vg.Length(i)-vg.Length(len(seriesByLink[link])-1)/2), angleOf(to.Sub(from))+math.Pi/2)
			line := lines.getPath(d.legend.registerSeries(name, 0).color)
			*line = line.appendLine(from.Add(shift), to.Add(shift))
		}
	}
	for _, color := range lines.colors {
		d.drawPath(*lines.paths[color], pathStyle{stroke: color, width: width, round: true})
	}
}

// drawNodes draws the nodes in descending order of size, so that small ones are not occluded.
func (d *diagram) drawNodes(color func(i int) string) {
	order := make([]int, len(d.Nodes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.radii[b], d.radii[a]) })
	for _, i := range order {
		d.drawPath(path{}.appendCircle(d.centers[i], d.radii[i]), pathStyle{fill: color(i), stroke: mixColors(color(i), foregroundColor, 0.5), width: min(0.7, d.radii[i]/8)})
	}
}

func (d *diagram) drawNodeLabels(color func(i int) string) {
	for i, name := range d.labels {
		if name != nil {
			d.labelBoxes = append(d.labelBoxes, newCenteredRect(d.centers[i], 1.5*d.radii[i], 1.5*d.radii[i]))
		}
	}
	for i, name := range d.labels {
		if tag := d.Nodes[i].Tag; tag != "" {
			d.drawNodeLabel(i, tag)
		}
		switch {
		case name == nil:
		case d.labelsFitInside:
			d.drawText(smallText.alignCenter().withColor(getContrastColor(color(i))), d.centers[i], name...)
		case d.Ring:
			d.drawText(smallText.alignCenter(), d.locateLabel(i, d.outwardAngles[i], name), name...)
		default:
			d.drawNodeLabel(i, name...)
		}
	}
}

// drawNodeLabel draws lines on the first side of node i that overlaps no other label.
func (d *diagram) drawNodeLabel(i int, lines ...string) {
	var candidates []vg.Point
	for _, turn := range []float64{0, 1, -1, 2, -2, math.Pi} {
		candidates = append(candidates, d.locateLabel(i, d.outwardAngles[i]+turn, lines))
	}
	d.drawLabel(smallText.alignCenter(), lines, candidates...)
}

// locateLabel returns the center of a label at the given angle from node i, outside the node and its self-loop.
func (d *diagram) locateLabel(i int, angle float64, lines []string) vg.Point {
	distance := d.radii[i] + 4
	if d.hasLoop[i] {
		distance += 2*loopRadius + 16 + vg.Length(12*math.Abs(math.Cos(angle))) // a label is wider than it is high
	}
	return offsetLabel(d.centers[i].Add(newPolarPoint(distance, angle)), angle, lines)
}

// offsetLabel returns the center of a label whose edge touches at and that extends in the direction of angle.
func offsetLabel(at vg.Point, angle float64, lines []string) vg.Point {
	sin, cos := math.Sincos(angle)
	return at.Add(newPoint(clamp(3*cos, -1, 1)*float64(smallText.measureWidth(lines...))/2, clamp(1.5*sin, -1, 1)*float64(measureHeight(smallText, lines))/2))
}
