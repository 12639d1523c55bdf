package main

import (
	"errors"
	"path/filepath"
	"slices"

	distance "github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// scoreTrustworthiness scores an embedding as the peers' scripts do: at 15
// neighbours, on the first 1,000 rows.
func scoreTrustworthiness(results, _ string) (float64, error) {
	embedding, err1 := readTable(filepath.Join(results, "map/embedding.csv"))
	features, err2 := readTable(filepath.Join(results, "scaled/scaled.csv"))
	if err := errors.Join(err1, err2); err != nil {
		return 0, err
	}
	space := distance.NewEuclideanSpace(features.toMatrix())
	f, err := neighbors.ComputeFidelity(parallel.Workers{}, space, embedding.toMatrix(), space.Rows()[:1000], 15)
	return f.Trustworthiness, err
}

// toMatrix returns the columns of a result, without its row numbers.
func (t table) toMatrix() *num.Matrix {
	names := slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return name == "row" })
	x := num.NewMatrix(t.rowCount, len(names))
	for j, name := range names {
		for i, v := range t.columns[name] {
			x.Set(i, j, v)
		}
	}
	return x
}
