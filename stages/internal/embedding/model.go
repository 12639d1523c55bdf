package embedding

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/umap"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// A UMAPModel is the model of the umap stage.
type UMAPModel struct {
	geometry.FeatureSchema
	Neighbors       int     `json:"neighbors"`
	ExactRows       int     `json:"exact_rows"`
	Dimensions      int     `json:"dimensions"`
	A               float64 `json:"a"`
	B               float64 `json:"b"`
	LearningRate    float64 `json:"learning_rate"`
	NegativeSamples int     `json:"negative_samples"`

	// Points is the features of the distinct rows, and Positions their coordinates.
	Points    PackedMatrix `json:"points"`
	Positions PackedMatrix `json:"positions"`
}

// A PackedMatrix is a row-major matrix of little-endian float64s. JSON encodes it as base64,
// which is exact and much faster than decimal numbers.
type PackedMatrix []byte

func packMatrix(x *num.Matrix) PackedMatrix {
	p := make(PackedMatrix, 0, 8*len(x.Data))
	for _, v := range x.Data {
		p = binary.LittleEndian.AppendUint64(p, math.Float64bits(v))
	}
	return p
}

func (p PackedMatrix) unpackMatrix(columns int) *num.Matrix {
	x := num.NewMatrix(len(p)/8/max(columns, 1), max(columns, 0))
	for i := range x.Data {
		x.Data[i] = math.Float64frombits(binary.LittleEndian.Uint64(p[8*i:]))
	}
	return x
}

func (s *UMAP) buildModel(rows *distinctRows, layout umap.Layout, positions *num.Matrix) *UMAPModel {
	return &UMAPModel{
		FeatureSchema: rows.frame, Neighbors: s.Neighbors, ExactRows: s.ExactRows, Dimensions: s.Dimensions,
		A: layout.A, B: layout.B, LearningRate: s.LearningRate, NegativeSamples: s.NegativeSamples,
		Points: packMatrix(rows.matrix), Positions: packMatrix(positions),
	}
}

// TypeName implements [data.Value].
func (*UMAPModel) TypeName() string { return "umap model" }

// Apply implements [stages.Model]. It returns the coordinates.
func (m *UMAPModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	points, positions := m.Points.unpackMatrix(len(m.Features)), m.Positions.unpackMatrix(m.Dimensions)
	if points.Cols == 0 || positions.Cols == 0 || points.Rows != positions.Rows || m.Neighbors < 2 || m.Neighbors >= points.Rows {
		return nil, errors.New("invalid umap model: points, positions, dimensions and neighbors are inconsistent; export it again")
	}
	trainingSpace, err := m.NewSpace(points)
	if err != nil {
		return nil, err
	}
	rows, err := m.ReadSpace(env, t, trainingSpace)
	if err != nil {
		return nil, err
	}
	index, err := neighbors.New(env.Workers, trainingSpace, m.Neighbors-1, m.ExactRows)
	if err != nil {
		return nil, err
	}
	// A new row is initialized near its optimum, so it needs fewer epochs and a lower learning rate.
	layout := umap.Layout{A: m.A, B: m.B, Epochs: 100, Rate: m.LearningRate / 4, NegativeSamples: m.NegativeSamples}
	embedded, err := layout.Transform(env.Workers, umap.Embedding{Index: index, Positions: positions, Neighbors: m.Neighbors}, rows)
	if err != nil {
		return nil, err
	}
	return buildCoordinateTable(t, embedded), nil
}
