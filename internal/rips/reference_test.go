package rips

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// referenceReduction is the textbook algorithm: it lists every simplex, and reduces the full boundary matrix.
type referenceReduction struct {
	cells   []cell
	index   map[uint64]int   // by vertices
	columns map[int]*big.Int // the reduced columns, by their last row
	deaths  map[int]float64  // the filtration value of each reduced column
	births  []int
}

type cell struct {
	vertices uint64 // a bit for each
	length   float64
}

func (c cell) dimension() int { return bits.OnesCount64(c.vertices) - 1 }

func newReferenceReduction(m *num.Matrix, threshold float64, maxDimension int) *referenceReduction {
	p := &referenceReduction{index: map[uint64]int{}, columns: map[int]*big.Int{}, deaths: map[int]float64{}}
	var enumerateCofaces func(c cell)
	enumerateCofaces = func(c cell) {
		for v := bits.Len64(c.vertices); v < m.Rows && c.dimension() <= maxDimension; v++ {
			next := cell{c.vertices | 1<<v, c.length}
			for rest := c.vertices; rest != 0; rest &= rest - 1 {
				next.length = max(next.length, m.At(v, bits.TrailingZeros64(rest)))
			}
			if next.length <= threshold {
				p.cells = append(p.cells, next)
				enumerateCofaces(next)
			}
		}
	}
	enumerateCofaces(cell{})
	slices.SortStableFunc(p.cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.length, b.length), a.dimension()-b.dimension()) })
	for i, c := range p.cells {
		p.index[c.vertices] = i
		column := new(big.Int)
		for rest := c.vertices; rest != 0 && c.dimension() > 0; rest &= rest - 1 {
			column.SetBit(column, p.index[c.vertices&^(rest&-rest)], 1)
		}
		if p.reduceChain(column); column.Sign() != 0 {
			p.columns[column.BitLen()-1], p.deaths[column.BitLen()-1] = column, c.length
		} else if c.dimension() <= maxDimension {
			p.births = append(p.births, i)
		}
	}
	return p
}

// reduceChain reduces chain, and returns the largest filtration value among the columns that it added.
func (p *referenceReduction) reduceChain(chain *big.Int) (latest float64) {
	for last := chain.BitLen() - 1; p.columns[last] != nil; last = chain.BitLen() - 1 {
		latest = max(latest, p.deaths[last])
		chain.Xor(chain, p.columns[last])
	}
	return latest
}

func (p *referenceReduction) listBars() [][3]float64 {
	var bars [][3]float64
	for _, i := range p.births {
		death, isFinite := p.deaths[i]
		if !isFinite {
			death = math.Inf(1)
		}
		if c := p.cells[i]; c.length < death {
			bars = append(bars, [3]float64{float64(c.dimension()), c.length, death})
		}
	}
	return sortBars(bars)
}

// computeLifetime returns the lengths at which a cycle enters and at which it becomes a boundary.
func (p *referenceReduction) computeLifetime(cycle Cycle) (birth, death float64) {
	chain := new(big.Int)
	for _, loop := range cycle {
		for i, v := range loop {
			index, ok := p.index[1<<v|1<<loop[(i+1)%len(loop)]]
			if !ok {
				return math.Inf(1), math.Inf(1)
			}
			birth = max(birth, p.cells[index].length)
			chain.SetBit(chain, index, chain.Bit(index)^1)
		}
	}
	if death = p.reduceChain(chain); chain.Sign() != 0 {
		death = math.Inf(1)
	}
	return birth, death
}

func sortBars(bars [][3]float64) [][3]float64 {
	slices.SortFunc(bars, func(a, b [3]float64) int { return slices.Compare(a[:], b[:]) })
	return bars
}

func extractIntervals(bars []Bar) [][3]float64 {
	var intervals [][3]float64
	for _, b := range bars {
		intervals = append(intervals, [3]float64{float64(b.Dimension), b.Birth, b.Death})
	}
	return sortBars(intervals)
}
