package source

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A columnReference lists the columns that one parameter references.
type columnReference struct {
	key     string
	columns []string
}

func (s *Read) listReferences() []columnReference {
	var subject []string
	if s.Subject != "" {
		subject = []string{s.Subject}
	}
	return []columnReference{
		{"subject", subject}, {"outcomes", s.Outcomes}, {"columns", s.Columns},
		{"types", sortedKeys(s.Types.By)}, {"levels", sortedKeys(s.Levels)}, {"missing", sortedKeys(s.Missing.By)},
		{"valid", sortedKeys(s.Valid.By)}, {"verbatim", s.Verbatim}, {"limits", sortedKeys(s.Limits.By)}, {"decimal", sortedKeys(s.Decimal.By)},
		{"dates", sortedKeys(s.Dates.By)}, {"earliest_year", sortedKeys(s.EarliestYear.By)},
	}
}

func (s *Read) listReferencedColumns() (columns []string) {
	for _, m := range s.listReferences() {
		columns = append(columns, m.columns...)
	}
	return columns
}

// resolveNames returns the study's name for each column name stored in the file.
func (s *Read) resolveNames(stored []string) ([]string, error) {
	names := matchCase(stored, sortedKeys(s.Rename))
	for i, name := range names {
		if renamed, ok := s.Rename[name]; ok {
			names[i] = renamed
		}
	}
	seen := make(map[string]int, len(names))
	for i, name := range names {
		if first, isDuplicate := seen[name]; isDuplicate {
			return nil, fmt.Errorf("`rename` would give both %q and %q the name %q", stored[first], stored[i], name)
		}
		seen[name] = i
	}
	return matchCase(names, s.listReferencedColumns()), nil
}

// matchCase returns names, each replaced by the element of requested that equals it ignoring case.
// A name is replaced only if the case-insensitive match is unique in both lists.
func matchCase(names, requested []string) []string {
	requested = slices.Compact(slices.Sorted(slices.Values(requested)))
	groupByFoldedName := func(texts []string) map[string][]string {
		groups := make(map[string][]string, len(texts))
		for _, text := range texts {
			groups[column.FoldCase(text)] = append(groups[column.FoldCase(text)], text)
		}
		return groups
	}
	nameGroups, requestedGroups := groupByFoldedName(names), groupByFoldedName(requested)
	matched := slices.Clone(names)
	for i, name := range names {
		if folded := column.FoldCase(name); len(nameGroups[folded]) == 1 && len(requestedGroups[folded]) == 1 {
			matched[i] = requestedGroups[folded][0]
		}
	}
	return matched
}

// ResolveColumnNames matches the file's column names to the letter case of those in requested. Columns that the step itself references are unchanged.
func (s *Read) ResolveColumnNames(requested []string) {
	stored, names, err := s.readNames()
	if err != nil {
		return // Check reports it
	}
	renameKeys := matchCase(stored, sortedKeys(s.Rename))
	for i, name := range matchCase(names, slices.Concat(requested, s.listReferencedColumns())) {
		if _, renamed := s.Rename[renameKeys[i]]; name != names[i] && !renamed {
			if s.Rename == nil {
				s.Rename = map[string]string{}
			}
			s.Rename[stored[i]] = name
		}
	}
}

// readNames returns the column names in the file and in the study. Both are nil before a download.
func (s *Read) readNames() (stored, names []string, _ error) {
	if !s.Path.IsSet() {
		return nil, nil, nil
	}
	file, err := s.openPath(nil)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	names, err = s.resolveNames(file.Names)
	return file.Names, names, err
}

// newColumnFilter returns a predicate that reports whether a column is read.
func (s *Read) newColumnFilter() func(name string) bool {
	selected := map[string]bool{s.Subject: true}
	for _, name := range slices.Concat(s.Columns, s.Outcomes) {
		selected[name] = true
	}
	return func(name string) bool { return len(s.Columns) == 0 || selected[name] }
}
