// Package data defines the values that are passed between the steps of a study.
//
// Values are shared between concurrent tasks, so a value must not be modified after a stage
// has returned it.
package data

import "io"

// A Value is an input or output of a stage. Any pointer to a struct can be one; the cache stores
// its exported fields. A value that describes rows of a table embeds [Rows].
//
// In the output directory a value is written as CSV if it is [Tabular], in its own format if it is
// an [Exporter], and as JSON otherwise.
type Value interface {
	// TypeName returns the user-visible name of the type. It must accept a nil receiver.
	TypeName() string
}

// Tabular is a value that is written and shown as a table.
type Tabular interface {
	Value
	Table() *Table
}

// An Exporter is a value with its own file format.
type Exporter interface {
	Value
	// Extension returns the file extension, without the dot. It must accept a nil receiver.
	Extension() string
	Export(w io.Writer) error
}
