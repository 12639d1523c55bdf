package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Source is the text of a study, a pipeline or an override.
type Source struct {
	Name    string
	Text    string
	BuiltIn bool // users cannot edit it, so its errors are reported at the step that uses it

	splitOnce sync.Once
	lines     []string
}

// A Pos is a position in a source. Line and Column are 1-based and count characters; 0 means unknown.
type Pos struct {
	Source       *Source
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.Source.Name
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.Source.Name, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Source.Name, p.Line, p.Column)
}

// Text returns the source line.
func (p Pos) Text() string {
	s := p.Source
	s.splitOnce.Do(func() { s.lines = strings.Split(s.Text, "\n") })
	if p.Line < 1 || p.Line > len(s.lines) {
		return ""
	}
	return s.lines[p.Line-1]
}

// A Diagnostic is an error at a position in a study.
type Diagnostic struct { //nolint:errname // the standard term for a checker's report
	Pos     Pos
	Step    string // the step that contains the error, if any
	Message string
	Hint    string // a suggested fix, if any
	Note    string // the related position, for an error that involves a pipeline
}

// Error formats the diagnostic with its source line and a caret under the column.
func (d *Diagnostic) Error() string {
	var b strings.Builder
	b.WriteString(d.Pos.String() + ": ")
	if d.Step != "" {
		b.WriteString("step " + d.Step + ": ")
	}
	b.WriteString(d.Message)
	if line, column := extractExcerpt(d.Pos); line != "" {
		fmt.Fprintf(&b, "\n%5d | %s", d.Pos.Line, line)
		if column > 0 {
			fmt.Fprintf(&b, "\n      | %*s", column, "^")
		}
	}
	if d.Hint != "" {
		b.WriteString("\n      hint: " + d.Hint)
	}
	if d.Note != "" {
		b.WriteString("\n      note: " + d.Note)
	}
	return b.String()
}

// extractExcerpt returns at most 160 characters of the line at p, and the column of p within them.
func extractExcerpt(p Pos) (string, int) {
	const width = 160
	line := []rune(strings.ReplaceAll(p.Text(), "\t", " "))
	start := min(max(0, p.Column-width*3/4), len(line))
	return string(line[start:min(len(line), start+width)]), p.Column - start
}

// WithHint sets the hint and returns d.
func (d *Diagnostic) WithHint(hint string) *Diagnostic {
	d.Hint = hint
	return d
}

// Diagnostics lists the errors in a study.
type Diagnostics []*Diagnostic //nolint:errname // as for Diagnostic

// Add records err unless it is a duplicate: a sweep reports an error once per point,
// and a pipeline once per step that uses the value.
// An error that is not a *Diagnostic is positioned at the node at. Nil and [ErrUnknown] are ignored.
func (ds *Diagnostics) Add(step string, at *Node, err error) {
	if err == nil || errors.Is(err, ErrUnknown) || ds.IsFull() {
		return
	}
	d, ok := errors.AsType[*Diagnostic](err)
	if !ok {
		d = at.Errorf("%v", err)
	}
	added := *d
	added.Step = cmp.Or(d.Step, step)
	isDuplicate := func(e *Diagnostic) bool {
		return e.Pos.compare(d.Pos) == 0 && (e.Message == d.Message || e.Step != added.Step && e.Note == d.Note)
	}
	if !slices.ContainsFunc(*ds, isDuplicate) {
		*ds = append(*ds, &added)
	}
}

// IsFull reports whether the maximum number of diagnostics has been recorded.
func (ds Diagnostics) IsFull() bool { return len(ds) >= MaxDiagnostics }

func (p Pos) compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.Source.Name, q.Source.Name), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Err returns the diagnostics sorted by position, or nil if there are none.
func (ds Diagnostics) Err() error {
	if len(ds) == 0 {
		return nil
	}
	slices.SortStableFunc(ds, func(a, b *Diagnostic) int { return a.Pos.compare(b.Pos) })
	return ds
}

func (ds Diagnostics) Error() string {
	texts := make([]string, len(ds))
	for i, d := range ds {
		texts[i] = d.Error()
	}
	return strings.Join(texts, "\n\n")
}
