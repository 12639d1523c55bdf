package archive

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/archive/crate"
	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/internal/contract"
)

// ErrDisclosure reports that a study's own text contains values that its lock and report suppress.
var ErrDisclosure = errors.New("the archive contains the study verbatim, which would publish ids or rare values")

// rejectDisclosures rejects a study, pipeline or script that contains a suppressed value.
// Masking those files is not possible, because the study would no longer run.
func (b *builder) rejectDisclosures(recorded *lock.Lock) error {
	var locations []string
	for _, s := range recorded.Steps {
		values := map[string]lock.Value{}
		if maps.Copy(values, s.Params); s.Sweep != nil {
			maps.Copy(values, s.Sweep.Axes)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if text := values[key].Text; strings.Contains(text, disclosure.Elided) && !b.isColumnList(s.Name, key) {
				locations = append(locations, fmt.Sprintf("step %s, %s: %s", s.Name, key, text))
			}
		}
	}
	for _, m := range b.members {
		if name := filepath.Base(m.Path); b.Mask.MaskName(name) != name {
			locations = append(locations, "the name of "+m.Path)
		}
		if m.Role == crate.Study || m.Role == crate.Pipeline || m.Role == crate.Script {
			lines, err := b.findDisclosingLines(m)
			if err != nil {
				return err
			}
			locations = append(locations, lines...)
		}
	}
	if len(locations) == 0 {
		return nil
	}
	const maxListed = 10
	if len(locations) > maxListed {
		locations = append(locations[:maxListed], fmt.Sprintf("and %d more", len(locations)-maxListed))
	}
	return fmt.Errorf("%w:\n  %s", ErrDisclosure, strings.Join(locations, "\n  "))
}

// isColumnList reports whether a parameter is a list of columns. Its default is all columns, which can include
// the indicator of a rare level that the study never names. findDisclosingLines finds one that it does name.
func (b *builder) isColumnList(step, key string) bool {
	i := slices.IndexFunc(b.Record.Steps, func(s *runrecord.Step) bool { return s.Name == step })
	f := contract.Lookup(b.Record.Steps[i].Definition.Params, key)
	return f != nil && disclosure.IsColumnList(f)
}

// findDisclosingLines searches the entire text of m, including comments and unused values.
func (b *builder) findDisclosingLines(m member) (locations []string, err error) {
	file, err := m.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	for i, line := range strings.Split(string(text), "\n") {
		if masked := b.Mask.MaskName(line); masked != line {
			locations = append(locations, fmt.Sprintf("%s:%d: %s", filepath.Base(m.Path), i+1, strings.TrimSpace(masked)))
		}
	}
	return locations, err
}
