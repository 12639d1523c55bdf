package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages"
)

// AcceptsFileSet implements [stages.FileSetReader].
func (*Read) AcceptsFileSet() {}

// openPath opens the file or, for a pattern or a directory, the concatenation of its members.
// The columns are those of the first member, followed by its partition keys. env is nil unless the rows are read.
func (s *Read) openPath(env *stages.Env) (*inputFile, error) {
	if s.snapshot != nil {
		return openSnapshot(s.snapshot)
	}
	if s.Path.Members == nil {
		return s.openInput(s.Path)
	}
	member := s.Path.Members[0]
	first, err := s.openInput(member)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", member.Path, err)
	}
	set := *first
	set.Names, set.isFileSet = slices.Clone(first.Names), true
	set.estimatedRows = int64(float64(first.estimatedRows) * float64(s.Path.Size) / float64(max(member.Size, 1)))
	for _, partition := range member.Partitions() {
		if !slices.Contains(set.Names, partition.Name) {
			set.Names = append(set.Names, partition.Name)
		}
	}
	if set.labels != nil {
		set.labels = slices.Concat(set.labels, make([]string, len(set.Names)-len(first.Names)))
	}
	set.load = func(parallel.Workers, []typeinfer.Rule) (typeinfer.Table, error) {
		table := new(typeinfer.Concatenation)
		for _, member := range s.Path.Members {
			part, err := s.newPart(env, member, first, set.Names)
			if err != nil {
				return nil, err
			}
			table.Parts = append(table.Parts, part)
		}
		return table, nil
	}
	return &set, nil
}

// newPart returns a member as a part of the table with the given column names. Its scan is cached by its content.
func (s *Read) newPart(env *stages.Env, member stages.File, first *inputFile, names []string) (typeinfer.Part, error) {
	part := typeinfer.Part{Name: member.Path, Constants: map[int]string{}}
	var keys []string
	for _, partition := range member.Partitions() {
		if !slices.Contains(first.Names, partition.Name) {
			keys, part.Constants[slices.Index(names, partition.Name)] = append(keys, partition.Name), partition.Value
		}
	}
	if expected := names[len(first.Names):]; !slices.Equal(keys, expected) {
		return part, fmt.Errorf("%s has the partition keys %q, but the first file has %q; use a pattern that matches files of one layout", member.Path, keys, expected)
	}
	part.Open = func(rules []typeinfer.Rule) (typeinfer.Table, func(error) error, error) {
		file, err := s.openInput(member)
		if err != nil {
			return nil, nil, err
		}
		finish := func(err error) error {
			if err == nil {
				err = file.verifyContent()
			}
			return errors.Join(err, file.Close())
		}
		var table typeinfer.Table
		if err = cmp.Or(file.requireLayoutOf(first), file.requireScanMemory(env, rules)); err == nil {
			table, err = file.load(env.Workers, rules)
		}
		if err != nil {
			return nil, nil, finish(err)
		}
		return table, finish, nil
	}
	part.Memoize = func(key string, scan func() (*typeinfer.Snapshot, error)) (*typeinfer.Snapshot, error) {
		name := fmt.Sprintf("scan %s %s %q %d", member.Digest, key, first.Names, first.delimiter)
		return stages.Memoize(env, stages.MemoKey{Name: name, Ignores: []string{"path"}, IgnoresFiles: true}, scan)
	}
	part.ColumnCount = len(first.Names)
	return part, nil
}

func (f *inputFile) requireLayoutOf(first *inputFile) error {
	switch {
	case f.delimiter != first.delimiter || f.hasSchema != first.hasSchema:
		return errors.New("its format or delimiter differs from that of the first file; use a pattern that matches files of one format, such as *.csv")
	case !slices.Equal(f.Names, first.Names):
		return fmt.Errorf("its columns %.300q differ from those of the first file, %.300q; read such files in separate steps, and stack them",
			strings.Join(f.Names, ", "), strings.Join(first.Names, ", "))
	}
	return nil
}

// requireScanMemory returns an error unless the scan of one member, and its encoding, fit in memory.
func (f *inputFile) requireScanMemory(env *stages.Env, rules []typeinfer.Rule) error {
	const bytesPerCell = 8 * stages.WorkingSetFactor
	size := f.parserBytes
	for _, rule := range rules {
		if !rule.Omit {
			size += bytesPerCell * f.estimatedRows
		}
	}
	return env.RequireMemory(size, "split the file, or read it in a step of its own")
}
