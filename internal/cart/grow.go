package cart

import "slices"

// A grower grows one tree by greedy reduction of the Gini impurity.
type grower struct {
	columns                 []Column
	grids                   []*grid
	labels                  []int32
	classCount, minLeafSize int
}

func newGrower(columns []Column, labels, rows []int32, minLeafSize int) *grower {
	g := &grower{columns: columns, labels: labels, classCount: int(slices.Max(labels)) + 1, minLeafSize: minLeafSize}
	for _, column := range columns {
		g.grids = append(g.grids, newGrid(column, rows))
	}
	return g
}

// classCounts holds the number of rows of each class.
type classCounts []int

func (c classCounts) add(other classCounts, sign int) {
	for class, count := range other {
		c[class] += sign * count
	}
}

func (c classCounts) countRows() (total int) {
	for _, count := range c {
		total += count
	}
	return total
}

// computePurity returns the row count times one minus the Gini impurity, for the union of c and extra.
func (c classCounts) computePurity(extra classCounts) float64 {
	squares, total := 0, 0
	for class, count := range c {
		if extra != nil {
			count += extra[class]
		}
		squares, total = squares+count*count, total+count
	}
	return float64(squares) / float64(total)
}

// A candidate is a split, and the sum of the purities of its children.
type candidate struct {
	split  *Split
	purity float64
}

func (g *grower) grow(rows []int32, depth int) *Node {
	counts := make(classCounts, g.classCount)
	for _, row := range rows {
		counts[g.labels[row]]++
	}
	node := &Node{Class: int32(slices.Index(counts, slices.Max(counts))), errorCount: len(rows) - slices.Max(counts)}
	if depth == 0 || node.errorCount == 0 {
		return node
	}
	best := candidate{purity: counts.computePurity(nil)}
	for feature := range g.columns {
		g.searchFeature(feature, rows, counts, &best)
	}
	if best.split == nil {
		return node
	}
	var yes, no []int32
	for _, row := range rows {
		if best.split.test(g.columns, row) {
			yes = append(yes, row)
		} else {
			no = append(no, row)
		}
	}
	if min(len(yes), len(no)) >= g.minLeafSize { // bins are inexact for values beyond 2⁵³ bin widths
		node.Split, node.Yes, node.No = best.split, g.grow(yes, depth-1), g.grow(no, depth-1)
	}
	return node
}

// searchFeature replaces best by any purer split on feature that has minLeafSize observed values on each side.
func (g *grower) searchFeature(feature int, rows []int32, counts classCounts, best *candidate) {
	grid, isCategorical := g.grids[feature], g.columns[feature].IsCategorical
	histogram := make([]int, (len(grid.cells)+1)*g.classCount)
	getBin := func(bin int) classCounts { return histogram[bin*g.classCount:][:g.classCount] }
	for _, row := range rows {
		getBin(int(grid.binOfRow[row]))[g.labels[row]]++
	}
	yes, no, missing := make(classCounts, g.classCount), slices.Clone(counts), getBin(len(grid.cells))
	no.add(missing, -1)
	previous := -1
	for bin, cell := range grid.cells {
		if getBin(bin).countRows() == 0 {
			continue
		}
		if isCategorical {
			no.add(yes, 1)
			copy(yes, getBin(bin))
			no.add(yes, -1)
			if purity, missingIsYes := g.scoreSplit(yes, no, missing); purity > best.purity {
				*best = candidate{&Split{feature, cell, missingIsYes}, purity}
			}
			continue
		}
		if purity, missingIsYes := g.scoreSplit(yes, no, missing); purity > best.purity {
			if threshold, ok := grid.computeThreshold(previous, bin); ok {
				*best = candidate{&Split{feature, threshold, missingIsYes}, purity}
			}
		}
		yes.add(getBin(bin), 1)
		no.add(getBin(bin), -1)
		previous = bin
	}
}

// scoreSplit returns the purity of a split, or 0 if a side is too small. Missing values join the side
// that gives the higher purity, and in a tie the larger side.
func (g *grower) scoreSplit(yes, no, missing classCounts) (purity float64, missingIsYes bool) {
	yesCount, noCount := yes.countRows(), no.countRows()
	if min(yesCount, noCount) < g.minLeafSize {
		return 0, false
	}
	withYes, withNo := yes.computePurity(missing)+no.computePurity(nil), yes.computePurity(nil)+no.computePurity(missing)
	return max(withYes, withNo), withYes > withNo || withYes == withNo && yesCount > noCount
}
