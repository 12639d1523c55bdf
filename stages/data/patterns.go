package data

import "strings"

// Patterns lists combinations of concepts, each with the patients who have all of its concepts.
// Rows has one row per patient, including patients in no pattern.
type Patterns struct {
	Rows
	Patterns []Pattern `cbor:"Patterns"`
}

// A Pattern is a combination of concepts.
type Pattern struct {
	Codes   []string `cbor:"Codes"`   // the sorted concept codes
	Name    string   `cbor:"Name"`    // the display name, such as "cough + fever"
	Members []int32  `cbor:"Members"` // the ascending row indices of its patients; not empty
}

// Code returns the concept codes joined by "+", such as "R05+R50.9".
func (p Pattern) Code() string { return strings.Join(p.Codes, "+") }

// TypeName implements [Value].
func (*Patterns) TypeName() string { return "patterns" }

// MemberSets returns the members of each pattern.
func (p *Patterns) MemberSets() [][]int32 {
	sets := make([][]int32, len(p.Patterns))
	for i, pattern := range p.Patterns {
		sets[i] = pattern.Members
	}
	return sets
}

// Table implements [Tabular]. It has one row per (patient, pattern) pair, sorted by patient and then by pattern.
func (p *Patterns) Table() *Table {
	codes := &Codes{Rows: p.Rows, Members: p.MemberSets()}
	for _, pattern := range p.Patterns {
		codes.Names = append(codes.Names, pattern.Code())
	}
	t := codes.Table()
	t.Columns[len(t.Columns)-1].Name = "pattern"
	return t
}
