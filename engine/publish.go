package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/export"
	"github.com/phenoloom/phenoloom/engine/internal/export/outdir"
	"github.com/phenoloom/phenoloom/engine/internal/lockbuilder"
	"github.com/phenoloom/phenoloom/engine/internal/report"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/internal/version"
)

// loadProgramID identifies the running code. Presentation is not covered by a stage's version, so what another
// build has rendered must not be reused. An executable starts with its headers and Go's content-derived build ID.
var loadProgramID = sync.OnceValues(func() (string, error) {
	const headerSize = 32 << 10
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hasher := cache.NewHasher()
	_, err = io.CopyN(hasher, file, headerSize)
	return version.Release() + " " + hasher.Digest().String(), err
})

// newOutputKey returns the cache key of an output that is derived from the run record.
func (r *Result) newOutputKey(name string) (cache.Key, error) {
	programID, err := loadProgramID()
	return artifact.NewKey(name+" "+programID, r.digest()), err
}

// loadLock sets r.lock. The lock is cached, because masking it reads the source tables.
func (r *Result) loadLock() error {
	key, err := r.newOutputKey("lock")
	if err != nil {
		return err
	}
	if text, err := r.cache.Record(key); err == nil {
		r.lock, err = lock.Decode(text)
		return err
	}
	publication, err := r.publication()
	if err != nil {
		return err
	}
	r.lock = lockbuilder.Build(publication)
	return r.cache.SetRecord(key, r.lock.Encode())
}

func (r *Result) buildReport(ctx context.Context) (*report.Study, []report.File, error) {
	publication, err := r.publication()
	if err != nil {
		return nil, nil, err
	}
	programID, err := loadProgramID()
	if err != nil {
		return nil, nil, err
	}
	return report.Build(ctx, publication, r.store, programID, r.options.Jobs)
}

// storeReport renders the report, and returns an entry whose first artifact has a column for each file, and whose second is the summary.
// No file has the path of one of outputs.
func (r *Result) storeReport(ctx context.Context, outputs []outdir.File) (*artifact.Entry, error) {
	content, files, err := r.buildReport(ctx)
	if err != nil {
		return nil, err
	}
	isUsed := map[string]bool{}
	for _, f := range outputs {
		isUsed[f.Path] = true
	}
	for _, s := range content.Steps {
		files = append(files, s.BuildFiles(content.Formats, func(path string) bool { return isUsed[path] })...)
	}
	stored := &artifact.Artifact{Columns: make([]artifact.Blob, len(files))}
	for i, f := range files {
		if stored.Columns[i], err = r.store.PutBlob(f.Path, f.Content); err != nil {
			return nil, err
		}
	}
	summary, err := r.store.PutBlob("summary", []byte(content.FormatSummary()))
	return &artifact.Entry{Outputs: []*artifact.Artifact{stored, {Columns: []artifact.Blob{summary}}}}, err
}

// writeOutputs synchronizes the output directory with the record. An unchanged report is neither rendered nor read.
func (r *Result) writeOutputs(ctx context.Context) error {
	if err := r.loadLock(); err != nil {
		return err
	}
	newWriter := func(load func() ([]byte, error)) func(io.Writer) error {
		return func(w io.Writer) error {
			content, err := load()
			if err == nil {
				_, err = w.Write(content)
			}
			return err
		}
	}
	files := append(export.ListFiles(r.record, r.store, r.options.Parquet),
		outdir.File{Path: lock.RunFileName, Aggregate: true, Write: newWriter(func() ([]byte, error) { return r.lock.Encode(), nil })})
	key, err := r.newOutputKey(fmt.Sprint("report ", r.options.Parquet))
	if err != nil {
		return err
	}
	entry, _, err := r.store.LoadOrCompute(key, artifact.Block, func() (*artifact.Entry, error) { return r.storeReport(ctx, files) })
	if err != nil {
		return err
	}
	summary, err := r.store.GetBlob(entry.Outputs[1].Columns[0])
	if err != nil {
		return err
	}
	r.Summary = string(summary)
	for _, blob := range entry.Outputs[0].Columns {
		write := newWriter(func() ([]byte, error) { return r.store.GetBlob(blob) })
		files = append(files, outdir.File{Path: blob.Name, Source: blob.Digest, Aggregate: !r.record.RowLevel, Write: write})
	}
	if err := outdir.Sync(ctx, r.Out, r.compiled.Study.Path, files, r.options.Jobs); err != nil {
		return err
	}
	return r.cache.AddGCRoot(filepath.Join(r.Out, lock.RunFileName))
}

// A LockUpdate describes the attempt of a complete run to write the study's lock.
type LockUpdate struct {
	// Path is empty if the run was not complete.
	Path string
	// FirstChangedStep is set if the lock replaced one with other results.
	FirstChangedStep string
	// Err is set if the lock could not be written. The output directory has a copy.
	Err error
}

// IsReadOnly reports whether Err is due to a read-only location, which does not fail a run.
func (u LockUpdate) IsReadOnly() bool {
	return errors.Is(u.Err, fs.ErrPermission) || errors.Is(u.Err, syscall.EROFS)
}

func (r *Result) writeLock() error {
	if !r.record.IsComplete() {
		return nil
	}
	replaced, err := r.lock.Write(r.options.Lock)
	r.LockUpdate = LockUpdate{Path: r.options.Lock, Err: err}
	if replaced != nil {
		if first := lock.Compare(replaced, r.lock).FindRootCause(); first != nil {
			r.LockUpdate.FirstChangedStep = first.Step
		}
	}
	if r.LockUpdate.Err == nil {
		return r.cache.AddGCRoot(r.options.Lock)
	}
	return nil
}
