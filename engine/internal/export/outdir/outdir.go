// Package outdir synchronizes the output directory with the results of a run.
//
// A manifest in the directory lists the files that Sync wrote, each with the digest of its content.
// A file is managed only while it has that content. Every other file is a user file, and is never
// replaced or removed.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/internal/atomicfile"
)

// A File is one result.
type File struct {
	// Path is slash-separated and relative to the output directory.
	Path string
	// Source identifies the content: a file that was written from the same Source and is unmodified
	// is not rendered again. A file with the zero Source is always rendered.
	Source cache.Digest
	// Aggregate is set if the file contains no patient-level data, so that git may track it.
	Aggregate bool
	// Write renders the content. The writer is buffered.
	Write func(io.Writer) error

	study string
}

// Sync makes the managed files of the study at the given path equal to files, rendering up to jobs of them concurrently.
// The files of other studies are kept.
//
// If a Write fails, no result changes. If a user file conflicts with a result, stale results are
// removed and nothing else changes. After a crash at any point, each file is complete and the next
// Sync identifies the managed ones. Calls on one directory are serialized, also between processes.
func Sync(ctx context.Context, dir, study string, files []File, jobs int) error {
	err := syncDirectory(ctx, dir, study, files, jobs)
	if cache.IsDiskFull(err) {
		return fmt.Errorf("the disk that contains the output directory %s is full: free some space, or choose another directory with --out", dir)
	}
	return err
}

func syncDirectory(ctx context.Context, dir, study string, files []File, jobs int) error {
	if err := checkPaths(files); err != nil {
		return err
	}
	d, err := openDirectory(ctx, dir)
	if err != nil {
		return fmt.Errorf("cannot use the output directory %s: %w", dir, err)
	}
	defer d.close()

	d.study = relativize(dir, study)
	if files, err = d.withIgnoreFiles(d.withOtherStudies(withPortablePaths(files))); err != nil {
		return err
	}
	results, err := d.renderOutdated(ctx, files, jobs)
	if err != nil {
		return err
	}
	if err := d.removeStale(results); err != nil {
		return err
	}
	if err := d.checkConflicts(results); err != nil {
		return err
	}
	return d.commitResults(results)
}

// A result is a file that is either up to date or rendered to a temporary file.
type result struct {
	entry
	tempPath string // empty if the file is up to date
}

// renderOutdated renders the files that are not up to date.
func (d *outputDirectory) renderOutdated(ctx context.Context, files []File, jobs int) ([]result, error) {
	results := make([]result, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(jobs, 1))
	for i, file := range files {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if e, ok := d.findUpToDate(file); ok {
				results[i].entry = e
			} else if results[i], err = d.renderTemp(ctx, file); err != nil {
				return fmt.Errorf("cannot write %s: %w", d.displayPath(file.Path), err)
			} else if e := results[i].entry; slices.Contains(d.manifest[e.path], e) && d.hasModTimeTag(e) {
				results[i].tempPath = "" // the content is unchanged
			}
			return nil
		})
	}
	return results, group.Wait()
}

// removeStale removes the managed files that are not in results, and the directories that become empty.
func (d *outputDirectory) removeStale(results []result) error {
	isCurrent := make(map[string]bool, len(results))
	for _, r := range results {
		isCurrent[r.path] = true
	}
	for name := range d.manifest {
		if isCurrent[name] {
			continue
		}
		if d.isManaged(name) {
			if err := d.root.Remove(name); err != nil {
				return fmt.Errorf("cannot remove the stale result %s: %w", d.displayPath(name), atomicfile.ExplainInUse(err))
			}
		}
		d.removeEmptyParents(name)
	}
	return nil
}

func (d *outputDirectory) removeEmptyParents(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := d.root.Lstat(dir); err == nil && info.IsDir() {
			_ = d.root.Remove(dir) // fails unless it is empty
		}
	}
}

// checkConflicts reports every user file that commitResults would overwrite.
func (d *outputDirectory) checkConflicts(results []result) error {
	var conflicts []string
	for _, r := range results {
		if r.tempPath == "" {
			continue
		}
		name, found := d.findConflict(r.entry)
		if !found {
			continue
		}
		reason := "was not written by Phenoloom"
		if d.manifest[name] != nil {
			reason = "was changed after Phenoloom wrote it"
		}
		conflicts = append(conflicts, fmt.Sprintf("%s %s, and will not be overwritten: move or delete it, or choose another directory with --out", d.displayPath(name), reason))
	}
	if len(conflicts) == 0 {
		return nil
	}
	slices.Sort(conflicts)
	return errors.New(strings.Join(slices.Compact(conflicts), "\n"))
}

// commitResults renames the temporary files. Meanwhile the manifest lists both the old and the new
// content, so a crash leaves no managed file unlisted.
func (d *outputDirectory) commitResults(results []result) error {
	final := manifest{}
	for _, r := range results {
		final.add(r.entry)
		d.manifest.add(r.entry)
	}
	if err := d.saveManifest(d.manifest); err != nil {
		return err
	}
	for _, r := range results {
		if r.tempPath == "" {
			continue
		}
		if err := d.commitTemp(r.tempPath, r.path); err != nil {
			return fmt.Errorf("cannot write %s: %w", d.displayPath(r.path), err)
		}
	}
	return d.saveManifest(final)
}

// checkPaths rejects invalid, duplicate and conflicting paths.
func checkPaths(files []File) error {
	seen := make(map[string]bool, len(files))
	for _, file := range files {
		if !isValidPath(file.Path) || path.Base(file.Path) == ignoreFile {
			return fmt.Errorf("invalid result path %q", file.Path)
		}
		if seen[file.Path] {
			return fmt.Errorf("duplicate result path %q", file.Path)
		}
		seen[file.Path] = true
	}
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			if seen[dir] {
				return fmt.Errorf("path %q is both a result and the directory of another result", dir)
			}
		}
	}
	return nil
}

// isValidPath reports whether name is inside the output directory and outside stateDir.
func isValidPath(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return fs.ValidPath(name) && filepath.IsLocal(name) && name != "." &&
		!strings.EqualFold(first, stateDir) && !strings.ContainsAny(name, "\\\r\n")
}
