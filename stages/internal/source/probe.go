package source

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

const (
	sampleBytes      = 64 << 10 // the length of the prefix from which column kinds are estimated
	typedSampleBytes = 1 << 20  // a file with a schema has no readable prefix, and is read entirely up to this size
)

// newProbeFactory returns a function that creates the kind probe of a column. No probe reads the file until it is used.
func (s *Read) newProbeFactory() func(name string) *data.KindProbe {
	copied := *s // the engine modifies s after Check
	estimates := sync.OnceValue(func() map[string]data.Kind { return copied.readKinds(copied.readSample(), "") })
	return func(name string) *data.KindProbe {
		if declared := s.Types.Get(name); declared != "" && len(s.Levels[name]) == 0 {
			return data.NewDeclaredKindProbe(declared.ColumnKind())
		}
		if !s.Path.IsSet() {
			return nil
		}
		return data.NewKindProbe(func(isExact bool) (data.Kind, bool) {
			kind, isKnown := estimates()[name]
			if isExact && copied.Path.Size > sampleBytes {
				kind, isKnown = copied.readKinds(copied.Path, name)[name]
			}
			return kind, isKnown
		})
	}
}

// readSample returns the file if it is small, or else the complete lines at its start, which only a text file can be read from.
func (s *Read) readSample() stages.File {
	if s.Path.Size <= sampleBytes {
		return s.Path
	}
	if file, err := s.openInput(s.Path); err == nil && file.Close() == nil && file.hasSchema && s.Path.Size <= typedSampleBytes {
		return s.Path
	}
	var head []byte
	if content, err := s.Path.Open(); err == nil { // Check reports an error
		defer content.Close()
		var r io.Reader = io.NewSectionReader(content, 0, s.Path.Size)
		if decompressed, err := gzip.NewReader(io.NewSectionReader(content, 0, s.Path.Size)); err == nil {
			r = decompressed
		}
		head, _ = io.ReadAll(io.LimitReader(r, sampleBytes))
	}
	return stages.NewMemoryFile(s.Path.Path, head[:bytes.LastIndexByte(head, '\n')+1])
}

// readKinds returns the kind of each column of f that has a value, or only of the named column. It returns nil for an error, which Run reports.
func (s *Read) readKinds(f stages.File, name string) map[string]data.Kind {
	file, err := s.openInput(f)
	if err != nil {
		return nil
	}
	defer file.Close()
	rules, err := s.buildColumnRules(file.Names)
	if err != nil {
		return nil
	}
	for i := range rules {
		rules[i].Omit = rules[i].Omit || name != "" && rules[i].Name != name
	}
	columns, rowCount, _, err := file.readColumns(new(stages.Env), rules)
	if err != nil {
		return nil
	}
	kinds := make(map[string]data.Kind, len(columns))
	for _, c := range columns {
		if c.MissingCount < rowCount {
			kinds[c.Name] = c.Kind
		}
	}
	return kinds
}
