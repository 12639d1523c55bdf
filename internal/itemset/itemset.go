// Package itemset mines frequent itemsets, and finds pairs of itemsets with nearly the same supporting rows.
package itemset

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Set is a combination of items.
type Set struct {
	Items   []int32 // ascending
	Members []int32 // the rows that contain all items, ascending
	Parent  int32   // the index of the set without the last item; -1 for a single item
}

// LastItem returns the greatest item.
func (s *Set) LastItem() int32 { return s.Items[len(s.Items)-1] }

// Options holds the mining thresholds and the size limits.
type Options struct {
	MaxOrder   int // the maximum number of items in a set
	MinCount   int // the minimum support of a set of two or more items; at least 1
	MaxSets    int
	MaxMembers int // summed over the sets
}

// A SizeError reports that the sets of up to Order items exceed MaxSets or MaxMembers.
type SizeError struct{ Order, Sets, Members int }

func (e *SizeError) Error() string {
	return fmt.Sprintf("size limit exceeded: %d sets of up to %d items, with %d members in total", e.Sets, e.Order, e.Members)
}

// Mine returns every single item and every frequent combination, by order and then by their items.
// rowsByItem lists the rows, in [0, rowCount), that contain each item. The result is closed under subsets.
// Each order is counted before it is built, so a [*SizeError] costs little memory.
func Mine(w parallel.Workers, rowsByItem [][]int32, rowCount int, o Options) ([]Set, error) {
	size := SizeError{Order: 1, Sets: len(rowsByItem)}
	sets := make([]Set, len(rowsByItem))
	for item, members := range rowsByItem {
		sets[item] = Set{Items: []int32{int32(item)}, Members: members, Parent: -1}
		size.Members += len(members)
	}
	m := miner{itemsByRow: jaccard.InvertSets(rowsByItem, rowCount), itemCount: len(rowsByItem), minCount: int32(o.MinCount)}
	for first := 0; size.isWithinLimits(o) && size.Order < o.MaxOrder && first < len(sets); {
		parents := sets[first:]
		if err := m.countChildren(w, parents, &size); err != nil {
			return nil, err
		}
		if !size.isWithinLimits(o) {
			break
		}
		children, err := m.buildChildren(w, parents, first)
		if err != nil {
			return nil, err
		}
		first, sets = len(sets), append(sets, children...)
	}
	if !size.isWithinLimits(o) {
		return nil, &size
	}
	return sets, nil
}

func (e *SizeError) isWithinLimits(o Options) bool {
	return e.Sets <= o.MaxSets && e.Members <= o.MaxMembers
}

type miner struct {
	itemsByRow [][]int32
	itemCount  int
	minCount   int32
}

const parentsPerChunk = 32

// countChildren adds the number and support of the children of parents to size.
func (m *miner) countChildren(w parallel.Workers, parents []Set, size *SizeError) error {
	added, err := parallel.Reduce(w, len(parents), parentsPerChunk, func(lo, hi int) (part SizeError) {
		counts := make([]int32, m.itemCount)
		for i := lo; i < hi; i++ {
			for _, item := range m.findFrequentExtensions(&parents[i], counts) {
				part.Sets, part.Members = part.Sets+1, part.Members+int(counts[item])
			}
		}
		return part
	}, func(a, b SizeError) SizeError {
		return SizeError{Sets: a.Sets + b.Sets, Members: a.Members + b.Members}
	})
	size.Order, size.Sets, size.Members = size.Order+1, size.Sets+added.Sets, size.Members+added.Members
	return err
}

// buildChildren returns the children of parents, whose indices start at first.
func (m *miner) buildChildren(w parallel.Workers, parents []Set, first int) ([]Set, error) {
	return parallel.Reduce(w, len(parents), parentsPerChunk, func(lo, hi int) (children []Set) {
		counts, childIndexByItem := make([]int32, m.itemCount), make([]int, m.itemCount)
		for i := lo; i < hi; i++ {
			parent := &parents[i]
			for _, item := range m.findFrequentExtensions(parent, counts) {
				childIndexByItem[item] = len(children)
				children = append(children, Set{
					Items: append(slices.Clip(parent.Items), item), Members: make([]int32, 0, counts[item]), Parent: int32(first + i),
				})
			}
			for _, row := range parent.Members {
				for _, item := range m.itemsAfter(row, parent.LastItem()) {
					if counts[item] >= m.minCount {
						child := &children[childIndexByItem[item]]
						child.Members = append(child.Members, row)
					}
				}
			}
		}
		return children
	}, func(a, b []Set) []Set { return append(a, b...) })
}

// findFrequentExtensions stores in counts the support of s extended by each later item, and returns the items that reach minCount.
func (m *miner) findFrequentExtensions(s *Set, counts []int32) (items []int32) {
	clear(counts)
	for _, row := range s.Members {
		for _, item := range m.itemsAfter(row, s.LastItem()) {
			if counts[item]++; counts[item] == m.minCount {
				items = append(items, item)
			}
		}
	}
	slices.Sort(items)
	return items
}

// itemsAfter returns the items of row that follow item, which row must contain.
func (m *miner) itemsAfter(row, item int32) []int32 {
	index, _ := slices.BinarySearch(m.itemsByRow[row], item)
	return m.itemsByRow[row][index+1:]
}
