package source

import (
	"fmt"
	"maps"
	"slices"

	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/internal/xlsx"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Check implements [stages.Checker]. It reads only the start of the file.
func (s *Read) Check(c *stages.Check) {
	s.checkDeclarations(c)
	c.Output("table").Subject = s.Subject
	if !s.checkSource(c) {
		return
	}
	stored, names, err := s.readNames()
	switch {
	case err != nil:
		c.Errorf("path", "%v", s.wrapFileError(err))
		return
	case !s.Path.IsSet():
		// Before the download or the query, only the columns named in the step are known.
		names, c.Output("table").IsOpen = slices.Concat(s.Columns, s.Outcomes), len(s.Columns) == 0
	default:
		c.Diagnostics = append(c.Diagnostics, s.checkNames(stored, names)...)
	}
	columnSchemas, isSelected := make([]data.ColumnSchema, 0, len(names)), s.newColumnFilter()
	newProbe := s.newProbeFactory()
	for _, name := range names {
		h := data.ColumnSchema{Name: name, Probe: newProbe(name)}
		if slices.Contains(s.Outcomes, name) {
			h.Outcomes = []data.Outcome{{Step: c.Step, Column: name}}
		}
		if name != s.Subject && isSelected(name) {
			columnSchemas = append(columnSchemas, h)
		}
	}
	c.EmitSchemas("table", columnSchemas...)
}

// checkSource validates the file and layout parameters, and reports whether they are valid.
func (s *Read) checkSource(c *stages.Check) bool {
	before := len(c.Diagnostics)
	s.checkDatabase(c)
	switch _, hasDigest := stages.ParseSHA256(s.SHA256); {
	case s.Path.IsSet() && s.URL.IsSet() || (s.Path.IsSet() || s.URL.IsSet()) == (s.Database != ""):
		c.Report(stages.Diagnostic{Message: "read requires exactly one of path, url and database", Hint: "set path: data/visits.csv, or url and sha256, or database and table"})
	case s.URL.IsSet() && !hasDigest:
		c.Report(stages.Diagnostic{
			Key: "sha256", Message: "url requires sha256, which must be 64 hexadecimal digits",
			Hint: "download the file once, and run sha256sum on it (shasum -a 256 on macOS, Get-FileHash on Windows)",
		})
	case !s.URL.IsSet() && s.SHA256 != "":
		c.Errorf("sha256", "sha256 applies only to url; the lock records the digest of a file given by path")
	}
	if _, err := s.parseDelimiter(); err != nil {
		c.Errorf("delimiter", "%v", err)
	}
	if _, err := s.loadTimeZone(); err != nil {
		c.Errorf("timezone", "%v", err)
	}
	if _, err := xlsx.ParseRange(s.Range); err != nil {
		c.Errorf("range", "%v", err)
	}
	return len(c.Diagnostics) == before
}

// checkNames returns a diagnostic for each column that the step references and the file lacks.
func (s *Read) checkNames(stored, names []string) (diagnostics []stages.Diagnostic) {
	check := func(m columnReference, known []string) {
		for _, column := range m.columns {
			if !slices.Contains(known, column) {
				diagnostics = append(diagnostics, stages.Diagnostic{
					Key: m.key, Token: column,
					Message: fmt.Sprintf("%s has no column %q", s.getSourceName(), column), Hint: suggest.FormatHint(column, known),
				})
			}
		}
	}
	renamed := sortedKeys(s.Rename)
	check(columnReference{"rename", renamed}, matchCase(stored, renamed))
	for _, m := range s.listReferences() {
		check(m, names)
	}
	return diagnostics
}

// checkDeclarations reports contradictory column declarations.
func (s *Read) checkDeclarations(c *stages.Check) {
	rejectIf := func(contradiction bool, key, column, reason string) {
		if contradiction {
			c.Report(stages.Diagnostic{Key: key, Token: column, Message: fmt.Sprintf("%q %s", column, reason)})
		}
	}
	hasTypeOtherThan := func(column string, allowed ...typeinfer.Kind) bool {
		kind, declared := s.Types.By[column]
		return declared && !slices.Contains(allowed, kind)
	}
	if id := s.Subject; id != "" {
		rejectIf(hasTypeOtherThan(id, typeinfer.Text), "types", id, "is the subject, which is always text")
		rejectIf(len(s.Levels[id]) > 0, "levels", id, "is the subject, which is always text")
		rejectIf(len(s.Missing.By[id]) > 0, "missing", id, "is the subject, which is never missing")
		rejectIf(slices.Contains(s.Outcomes, id), "outcomes", id, "is the subject, so it cannot be an outcome")
	}
	for _, column := range sortedKeys(s.Levels) {
		levels := slices.Sorted(slices.Values(s.Levels[column]))
		rejectIf(hasTypeOtherThan(column, typeinfer.Category), "levels", column, "has levels, so its type must be category")
		rejectIf(len(levels) == 0 || levels[0] == "", "levels", column, "must have at least one level, and no empty level")
		rejectIf(len(slices.Compact(levels)) < len(levels), "levels", column, "has a duplicate level")
	}
	for _, column := range sortedKeys(s.Rename) {
		rejectIf(s.Rename[column] == "", "rename", column, "must have a non-empty new name")
	}
	for _, column := range sortedKeys(s.Limits.By) {
		rejectIf(hasTypeOtherThan(column, typeinfer.Number, typeinfer.Integer), "limits", column, "has a rule in limits, so its type must be number or integer")
	}
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
