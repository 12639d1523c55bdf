// Package embedding provides the stages for dimensionality reduction and intrinsic dimension
// estimation: umap and dimension.
package embedding

import (
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// distinctRows are the deduplicated rows of a table. Duplicates would be one another's only
// neighbours, and so be disconnected from the surrounding rows.
type distinctRows struct {
	frame         geometry.FeatureSchema
	matrix        *num.Matrix
	space         *metric.Space
	distinctIndex []int32 // for each row of the table, the index of its distinct row
}

func readDistinctRows(env *stages.Env, g *geometry.Geometry) (*distinctRows, error) {
	features, err := g.ReadFeatures(env)
	if err != nil {
		return nil, err
	}
	d := &distinctRows{frame: features.Schema(), matrix: features.Matrix}
	if d.space, err = features.NewSpace(); err != nil {
		return nil, err
	}
	var firsts []int32
	if firsts, d.distinctIndex = neighbors.FindDistinctRows(d.space.Points()); len(firsts) == len(d.distinctIndex) {
		return d, nil
	}
	d.matrix = takeRows(d.matrix, firsts)
	d.space, err = d.frame.NewSpace(d.matrix)
	return d, err
}

// countDuplicates returns the number of rows that equal an earlier row.
func (d *distinctRows) countDuplicates() int { return len(d.distinctIndex) - d.space.Len() }

func takeRows(x *num.Matrix, rows []int32) *num.Matrix {
	taken := num.NewMatrix(len(rows), x.Cols)
	for i, row := range rows {
		copy(taken.Row(i), x.Row(int(row)))
	}
	return taken
}
