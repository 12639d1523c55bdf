package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A VerifyReport is the result of [Verify].
type VerifyReport struct {
	Valid EntryStats `json:"sound"`
	// Corrupt lists database entries, and files by their path relative to the cache directory.
	Corrupt []string `json:"damaged"`
}

// Verify checks every byte of the cache in dir. If repair is set, it then deletes the corrupt files
// and entries, which the next run recomputes. It may run concurrently with other processes.
func Verify(ctx context.Context, dir string, repair bool) (report *VerifyReport, err error) {
	err = withExistingStore(dir, func(s *Store) (err error) {
		var plan *deletionPlan
		if report, plan, err = s.planRepair(ctx); err != nil || !repair {
			return err
		}
		return s.applyDeletionPlan(ctx, plan)
	})
	return report, err
}

func (s *Store) planRepair(ctx context.Context) (*VerifyReport, *deletionPlan, error) {
	report := &VerifyReport{Corrupt: []string{}}
	corruptFiles, err := s.visitEntries(ctx, func(e *entry) {
		if e.isValid() {
			report.Valid.add(int64(len(e.value)))
		} else {
			report.Corrupt = append(report.Corrupt, fmt.Sprintf("entry %x in %s", e.key.hash(), databaseDir))
		}
	})
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(report.Corrupt)
	report.Corrupt = append(report.Corrupt, corruptFiles...)
	plan := &deletionPlan{rebuildDatabase: len(report.Corrupt) > 0, keep: (*entry).isValid}
	for _, subdirectory := range []string{blobDir, pointerDir, rootDir} {
		files, err := s.dir.listDigestFiles(subdirectory)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			switch err := errors.Join(ctx.Err(), ignoreNotExist(s.dir.verifyFile(file))); {
			case errors.Is(err, errCorrupt):
				plan.files = append(plan.files, file.path)
			case err != nil:
				return nil, nil, err
			case subdirectory == blobDir:
				report.Valid.add(file.size)
			}
		}
	}
	report.Corrupt = append(report.Corrupt, plan.files...)
	return report, plan, nil
}

func (e *entry) isValid() bool {
	if e.key.kind() == recordKind {
		payload, ok := cutChecksum(e.key.hash(), e.value)
		return ok && len(payload) > 0
	}
	return Sum(e.value) == e.key.hash()
}

// verifyFile returns errCorrupt if file does not match its digest or checksum.
func (dir *directory) verifyFile(file digestFile) error {
	if filepath.Dir(file.path) == rootDir {
		_, err := dir.readRoot(file.digest)
		return err
	}
	content, err := os.Open(dir.join(file.path))
	if err != nil {
		return err
	}
	defer content.Close()
	hasher := NewHasher()
	if _, err := io.Copy(hasher, content); err != nil || hasher.Digest() == file.digest {
		return err
	}
	return errCorrupt
}
