package data

import (
	"bytes"
	"fmt"
	"io"

	"github.com/phenoloom/phenoloom/internal/graph"
)

// An Edge connects two nodes, identified by 0-based index.
type Edge = graph.Edge

// A Graph is a network whose nodes are sets of rows. Node numbers are 1-based in all output.
type Graph struct {
	Rows
	Members [][]int32   `cbor:"Members"` // the ascending row indices of each node; nodes may overlap
	Edges   []Edge      `cbor:"Edges"`   // sorted, each with From < To
	Centers [][]float64 `cbor:"Centers"` // the centroid of each node in feature space
	Metric  string      `cbor:"Metric"`  // the distance metric of the feature space
}

// TypeName implements [Value].
func (*Graph) TypeName() string { return "graph" }

// Extension implements [Exporter].
func (*Graph) Extension() string { return "graphml" }

// Export writes the graph as GraphML, with the number of rows in each node.
func (g *Graph) Export(w io.Writer) error {
	var b bytes.Buffer
	b.WriteString(`<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="size" for="node" attr.name="size" attr.type="int"/>
  <graph edgedefault="undirected">
`)
	for node, rows := range g.Members {
		fmt.Fprintf(&b, "    <node id=\"%d\"><data key=\"size\">%d</data></node>\n", node+1, len(rows))
	}
	for _, e := range g.Edges {
		fmt.Fprintf(&b, "    <edge source=\"%d\" target=\"%d\"/>\n", e.From+1, e.To+1)
	}
	b.WriteString("  </graph>\n</graphml>\n")
	_, err := b.WriteTo(w)
	return err
}
