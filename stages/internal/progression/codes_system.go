package progression

import (
	"fmt"
	"strings"

	"github.com/phenoloom/phenoloom/internal/icd"
)

var systems = map[string]icd.System{"icd9": icd.ICD9, "icd10": icd.ICD10}

// A systemCode is a code as written, with the name of its system.
type systemCode struct{ text, system string }

// assignSystems returns the distinct pairs of code and system. It rewrites rawCodes, which index levels, to index those pairs.
func (s *Codes) assignSystems(levels []string, rawCodes []int32) (pairs []systemCode, err error) {
	if s.VersionColumn == "" {
		for _, text := range levels {
			pairs = append(pairs, systemCode{text, s.System})
		}
		return pairs, nil
	}
	for _, text := range levels {
		pairs = append(pairs, systemCode{text, "icd9"}, systemCode{text, "icd10"})
	}
	versions := s.Data.Column(string(s.VersionColumn)).AsCategory()
	offsets := make([]int32, len(versions.Levels)) // within a code's two pairs, or -1
	for i, text := range versions.Levels {
		if system, ok := icd.ParseVersion(text); !ok {
			offsets[i] = -1
		} else if system == icd.ICD10 {
			offsets[i] = 1
		}
	}
	for row, code := range rawCodes {
		if code < 0 {
			continue
		}
		version := versions.Codes[row]
		if version < 0 || offsets[version] < 0 {
			return nil, fmt.Errorf("column %q, %s, has no ICD version such as 9, 10 or ICD10CM; correct it with derive, or filter the row out",
				s.VersionColumn, s.Data.FormatRowNumbers(row))
		}
		rawCodes[row] = 2*code + offsets[version]
	}
	return pairs, nil
}

// findAncestors returns a code and its ancestors. An invalid one has none.
func (s *Codes) findAncestors(code systemCode) (lineage []string, valid bool) {
	system, known := systems[code.system]
	if known {
		lineage = system.ExpandHierarchy(code.text)
	}
	if lineage == nil {
		return []string{code.text}, !known
	}
	if s.VersionColumn != "" && system == icd.ICD9 && lineage[0][0] == 'V' { // the only names that both versions use
		for i := range lineage {
			lineage[i] += " (ICD-9)"
		}
	}
	return lineage, true
}

// rejectOtherVersion returns an error if code, which is invalid in system, is valid in the other ICD version.
// Dropping such codes is unsafe, because those that are valid in both versions would remain, with the wrong meaning.
func (s *Codes) rejectOtherVersion(code systemCode, row int32) error {
	other := map[string]string{"icd9": "icd10", "icd10": "icd9"}[code.system]
	isPlaceholder := strings.Trim(code.text, "9.") == "" || strings.Trim(code.text, "0.") == ""
	if s.VersionColumn != "" || isPlaceholder || systems[other].ExpandHierarchy(code.text) == nil {
		return nil
	}
	return fmt.Errorf("%q in column %q, %s, is an %s code, but system is %s; replace system with version_column, "+
		"the column of each row's ICD version, or filter the rows to one version", code.text, s.Column, s.Data.FormatRowNumbers(int(row)), other, code.system)
}
