package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// A Usage partitions a cache into the entries that a lock file references and the rest.
type Usage struct {
	// Size is the total size in bytes of the cache's files.
	Size         int64      `json:"size"`
	Referenced   EntryStats `json:"needed"`
	Unreferenced EntryStats `json:"unneeded"`
	// Locks are the absolute paths of the lock files that reference at least one entry.
	Locks []string `json:"locks"`
}

// MeasureUsage returns the usage of the cache in dir without modifying it. The GC roots are the
// lock files that runs on this cache have written, and extraLocks.
func MeasureUsage(ctx context.Context, dir string, extraLocks []string) (usage *Usage, err error) {
	err = withExistingStore(dir, func(s *Store) (err error) {
		usage, _, err = s.planCollection(ctx, extraLocks)
		return err
	})
	return usage, err
}

// CollectGarbage deletes the entries that [MeasureUsage] reports as unreferenced, and returns that
// usage with the remaining size. If other processes use the cache, it calls onWait and blocks until
// they exit. Processes that start during the collection wait for it.
func CollectGarbage(ctx context.Context, dir string, extraLocks []string, onWait func()) (usage *Usage, err error) {
	err = withExistingStore(dir, func(s *Store) (err error) {
		if err := s.dir.acquireExclusiveLock(ctx, onWait); err != nil {
			return err
		}
		var plan *deletionPlan
		if usage, plan, err = s.planCollection(ctx, extraLocks); err != nil {
			return err
		}
		if err := s.applyDeletionPlan(ctx, plan); err != nil {
			return err
		}
		usage.Size, err = s.dir.measureSize()
		return err
	})
	return usage, err
}

func (s *Store) planCollection(ctx context.Context, extraLocks []string) (*Usage, *deletionPlan, error) {
	c := &collector{dir: s.dir, referenced: map[keyPrefix]bool{}, liveRoots: map[Digest]bool{}}
	c.usage.Locks = []string{}
	if err := c.markReferenced(extraLocks); err != nil {
		return nil, nil, err
	}
	corruptFiles, err := s.visitEntries(ctx, func(e *entry) { c.countEntry(e.key, int64(len(e.value))) })
	if err != nil {
		return nil, nil, err
	}
	c.plan.rebuildDatabase = c.usage.Unreferenced.Items > 0 || len(corruptFiles) > 0
	c.plan.keep = func(e *entry) bool { return c.referenced[e.key.prefix()] }
	c.plan.files = append(c.plan.files, tempDir)
	err = errors.Join(
		c.sweepFiles(blobDir, func(file digestFile) bool { return c.countEntry(artifactKey(file.digest), file.size) }),
		c.sweepFiles(rootDir, func(file digestFile) bool { return c.liveRoots[file.digest] }),
	)
	if err == nil {
		c.usage.Size, err = s.dir.measureSize()
	}
	return &c.usage, &c.plan, err
}

// A collector plans one mark-and-sweep garbage collection.
type collector struct {
	dir        *directory
	referenced map[keyPrefix]bool
	liveRoots  map[Digest]bool // digests of the lock files that exist
	usage      Usage
	plan       deletionPlan
}

// markReferenced reads the GC root of every lock file. An unreadable root is an error, so that its
// entries are not deleted.
func (c *collector) markReferenced(extraLocks []string) error {
	pointers, err := c.dir.listDigestFiles(pointerDir)
	if err != nil {
		return err
	}
	for _, pointer := range pointers {
		path, err := c.dir.readPointer(pointer.digest)
		if err == nil {
			err = c.markLock(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			c.plan.files = append(c.plan.files, pointer.path)
		} else if err != nil {
			return c.wrapRootError(err)
		}
	}
	for _, path := range extraLocks {
		if path, err = filepath.Abs(path); err == nil {
			err = c.markLock(path)
		}
		if err != nil {
			return c.wrapRootError(err)
		}
	}
	slices.Sort(c.usage.Locks)
	c.usage.Locks = slices.Compact(c.usage.Locks)
	return nil
}

func (c *collector) wrapRootError(err error) error {
	if errors.Is(err, errCorrupt) {
		return fmt.Errorf("the cache %s has a corrupt garbage collection root: run phenoloom cache check, and then the study", c.dir.path)
	}
	return fmt.Errorf("cannot determine which cache entries a lock file references: %w", err)
}

func (c *collector) markLock(path string) error {
	lock, err := digestLockFile(path)
	if err != nil {
		return err
	}
	root, err := c.dir.readRoot(lock)
	if len(root) > 0 {
		c.liveRoots[lock], c.usage.Locks = true, append(c.usage.Locks, path)
	}
	for _, prefix := range root {
		c.referenced[prefix] = true
	}
	return err
}

// countEntry adds an entry to the usage, and reports whether it is referenced.
func (c *collector) countEntry(key entryKey, size int64) bool {
	if c.referenced[key.prefix()] {
		c.usage.Referenced.add(size)
		return true
	}
	c.usage.Unreferenced.add(size)
	return false
}

// sweepFiles plans the deletion of the files in subdirectory that do not match keep.
func (c *collector) sweepFiles(subdirectory string, keep func(digestFile) bool) error {
	files, err := c.dir.listDigestFiles(subdirectory)
	for _, file := range files {
		if !keep(file) {
			c.plan.files = append(c.plan.files, file.path)
		}
	}
	return err
}
