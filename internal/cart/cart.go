// Package cart fits small classification trees (Breiman et al. 1984, "Classification and regression trees")
// whose thresholds are round numbers that equal no training value.
package cart

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Column holds the values of one feature, with NaN for a missing value. Those of a categorical feature are level indices.
type Column struct {
	Values        []float64
	IsCategorical bool
}

// A Node is a leaf that predicts Class, or a split with two children.
type Node struct {
	Class int32  `json:"class"`
	Split *Split `json:"split,omitempty"`
	Yes   *Node  `json:"yes,omitempty"`
	No    *Node  `json:"no,omitempty"`

	errorCount int // the training rows that are not of Class
}

// A Split tests whether a feature is below Value or, if it is categorical, equal to Value.
type Split struct {
	Feature      int     `json:"feature"`
	Value        float64 `json:"value"`
	MissingIsYes bool    `json:"missing_is_yes"`
}

func (s *Split) test(columns []Column, row int32) bool {
	switch column := columns[s.Feature]; {
	case math.IsNaN(column.Values[row]):
		return s.MissingIsYes
	case column.IsCategorical:
		return column.Values[row] == s.Value
	default:
		return column.Values[row] < s.Value
	}
}

// FindLeaf returns the leaf of a row.
func (n *Node) FindLeaf(columns []Column, row int32) *Node {
	for n.Split != nil {
		if n.Split.test(columns, row) {
			n = n.Yes
		} else {
			n = n.No
		}
	}
	return n
}

// ListLeaves returns the leaves in depth-first order, with Yes before No.
func (n *Node) ListLeaves() []*Node {
	if n.Split == nil {
		return []*Node{n}
	}
	return append(n.Yes.ListLeaves(), n.No.ListLeaves()...)
}

// prune returns the smallest subtree that minimizes its cost: the training errors plus penalty per leaf.
func (n *Node) prune(penalty float64) (pruned *Node, cost float64) {
	leaf, leafCost := &Node{Class: n.Class}, float64(n.errorCount)+penalty
	if n.Split == nil {
		return leaf, leafCost
	}
	yes, yesCost := n.Yes.prune(penalty)
	no, noCost := n.No.prune(penalty)
	if leafCost <= yesCost+noCost {
		return leaf, leafCost
	}
	return &Node{Class: n.Class, Split: n.Split, Yes: yes, No: no}, yesCost + noCost
}

// Options holds the parameters of [Fit].
type Options struct{ MaxDepth, MinLeafSize, FoldCount int }

// Result is a pruned tree and its cross-validation.
type Result struct {
	Root *Node
	// HeldOutPredictions holds each labeled row's class under the tree that was grown without its fold, and -1 for other rows.
	HeldOutPredictions []int32
}

// penalties are the candidate costs of a leaf, as fractions of the training rows, in descending order.
var penalties = [...]float64{1, 0.16, 0.08, 0.04, 0.02, 0.01, 0.005, 0.0025, 0.001, 0}

// Fit grows a tree on the rows whose label is not negative, of which there must be at least FoldCount. It prunes
// with the largest penalty whose cross-validated error is within one standard error of the minimum.
// The tree does not depend on the order of the rows.
func Fit(w parallel.Workers, random *num.Rand, columns []Column, labels []int32, options Options) (*Result, error) {
	rows := shuffleWithinClasses(random, columns, labels)
	var predictions [len(penalties)][]int32
	for p := range predictions {
		predictions[p] = slices.Repeat([]int32{-1}, len(labels))
	}
	var fullTree *Node
	// No row is in the fold numbered FoldCount, so its tree is grown on all rows.
	err := w.For(options.FoldCount+1, 1, func(fold, _ int) {
		var training []int32
		for rank, row := range rows {
			if rank%options.FoldCount != fold {
				training = append(training, row)
			}
		}
		tree := newGrower(columns, labels, training, options.MinLeafSize).grow(training, options.MaxDepth)
		if fold == options.FoldCount {
			fullTree = tree
			return
		}
		for p, penalty := range penalties {
			pruned, _ := tree.prune(float64(penalty * float64(len(training))))
			for rank := fold; rank < len(rows); rank += options.FoldCount {
				predictions[p][rows[rank]] = pruned.FindLeaf(columns, rows[rank]).Class
			}
		}
	})
	if err != nil {
		return nil, err
	}
	errorCounts := make([]float64, len(penalties))
	for p := range penalties {
		for _, row := range rows {
			if predictions[p][row] != labels[row] {
				errorCounts[p]++
			}
		}
	}
	minimum := slices.Min(errorCounts)
	limit := minimum + math.Sqrt(minimum*(1-minimum/float64(len(rows))))
	chosen := slices.IndexFunc(errorCounts, func(count float64) bool { return count <= limit })
	root, _ := fullTree.prune(float64(penalties[chosen] * float64(len(rows))))
	return &Result{root, predictions[chosen]}, nil
}

// shuffleWithinClasses returns the labeled rows by class, in a random order that depends only on their values.
func shuffleWithinClasses(random *num.Rand, columns []Column, labels []int32) (rows []int32) {
	for row, label := range labels {
		if label >= 0 {
			rows = append(rows, int32(row))
		}
	}
	byClass := func(a, b int32) int { return cmp.Compare(labels[a], labels[b]) }
	slices.SortFunc(rows, func(a, b int32) int {
		order := byClass(a, b)
		for j := 0; order == 0 && j < len(columns); j++ {
			order = cmp.Compare(columns[j].Values[a], columns[j].Values[b])
		}
		return order
	})
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	slices.SortStableFunc(rows, byClass)
	return rows
}
