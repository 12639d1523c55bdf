package stages

import (
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A Column names a column of an input. The empty name means no column.
type Column string

// Columns names several columns of an input.
type Columns []string

// Features names the input columns of an unsupervised method. Outcomes, and columns derived from
// them, are rejected unless the step allows them. A stage with features embeds [OutcomeAllowlist].
type Features []string

// OutcomeAllowlist adds the parameter that exempts outcomes from the outcome leakage check.
type OutcomeAllowlist struct {
	Allow []string `key:"allow" doc:"Outcome columns that are exempt from the leakage check and may be used as features." optional:"true"`
}

func (g *OutcomeAllowlist) allowedOutcomes() []string { return g.Allow }

// Ordered is a mapping that preserves the order of its keys.
type Ordered[T any] []Entry[T]

// An Entry is one key of an [Ordered] mapping, with its value.
type Entry[T any] struct {
	Name  string `json:"Name"`
	Value T      `json:"Value"`
}

// PerColumn is a parameter that is specified once for all columns, or as a mapping by column name.
// In a mapping, the key "*" sets All.
type PerColumn[T any] struct {
	All T            `json:"All"`
	By  map[string]T `json:"By"`
}

// Get returns the value for column.
func (p PerColumn[T]) Get(column string) T {
	if v, ok := p.By[column]; ok {
		return v
	}
	return p.All
}

// Points is the input of a reducer: one table for each point of the axes that the step reduces.
type Points struct {
	Axes    []*data.Column `cbor:"Axes"`    // one per axis, with a cell per point
	Tables  []*data.Table  `cbor:"Tables"`  // nil where the method could not be fitted
	Reasons []string       `cbor:"Reasons"` // the reason for each fit failure; empty elsewhere
}

// TypeName implements [data.Value].
func (*Points) TypeName() string { return "swept table" }

// ParamKind tells the decoder that an Ordered is written as a mapping.
func (Ordered[T]) ParamKind() contract.ParamKind { return contract.OrderedParam }

// ParamKind tells the decoder that a PerColumn is written as one value or as a mapping.
func (PerColumn[T]) ParamKind() contract.ParamKind { return contract.PerColumnParam }
