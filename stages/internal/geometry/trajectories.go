package geometry

import "github.com/phenoloom/phenoloom/stages/data"

// Trajectories are paths from one root through a graph whose nodes are sets of rows.
type Trajectories struct {
	data.Rows
	Times   []float64 `cbor:"Times"`   // of each row; nil if time is not set
	Members [][]int32 `cbor:"Members"` // each node's rows, as indices into Rows

	Paths      [][]int32 `cbor:"Paths"`     // each trajectory's nodes, from the root; nil if it is dissolved
	Phenotype  []int32   `cbor:"Phenotype"` // of each trajectory, as an index into Phenotypes
	Phenotypes []string  `cbor:"Phenotypes"`
}

// TypeName implements [data.Value].
func (*Trajectories) TypeName() string { return "set of trajectories" }

// Table implements [data.Tabular], with a row per trajectory.
func (t *Trajectories) Table() *data.Table {
	var indices, lengths []int32
	var routes []string
	for i, path := range t.Paths {
		if len(path) > 0 {
			indices, lengths, routes = append(indices, int32(i)), append(lengths, int32(len(path))), append(routes, FormatOneBased(path, " "))
		}
	}
	return data.NewTable(append(t.Columns(indices), data.Integers("nodes", lengths), data.Texts("path", routes))...)
}

// Columns returns the given trajectories and their phenotypes, with missing values for the index -1.
func (t *Trajectories) Columns(trajectories []int32) []*data.Column {
	return []*data.Column{
		NewNumberedCategory("trajectory", trajectories, len(t.Paths)),
		data.Categories("phenotype", t.Phenotype, t.Phenotypes).Take(trajectories),
	}
}
