package outdir

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/phenoloom/phenoloom/cache"
)

// findUpToDate returns the entry of file if it need not be rendered again.
func (d *outputDirectory) findUpToDate(file File) (entry, bool) {
	if file.Source == (cache.Digest{}) {
		return entry{}, false
	}
	for _, e := range d.manifest[file.Path] {
		if e.source != file.Source || e.study != file.study {
			continue
		}
		if d.hasModTimeTag(e) {
			return e, true
		}
		if d.hasContent(e) { // copied or touched, but not changed
			d.setModTimeTag(e.path, e.content)
			return e, true
		}
	}
	return entry{}, false
}

// isManaged reports whether a file is as Sync wrote it. A managed file may be deleted, so this
// compares the content and never the modification time.
func (d *outputDirectory) isManaged(name string) bool {
	return slices.ContainsFunc(d.manifest[name], d.hasContent)
}

// findConflict returns the user file that occupies e's path or one of its parents.
func (d *outputDirectory) findConflict(e entry) (name string, found bool) {
	for dir := path.Dir(e.path); dir != "."; dir = path.Dir(dir) {
		if info, err := d.root.Stat(dir); err == nil && !info.IsDir() || err != nil && d.exists(dir) {
			return dir, true // a file, or a symbolic link that is dangling or escapes the directory
		}
	}
	return e.path, d.exists(e.path) && !d.isManaged(e.path) && !d.hasContent(e)
}

func (d *outputDirectory) exists(name string) bool {
	_, err := d.root.Lstat(name)
	return err == nil
}

// statEntry describes the file at e's path, and reports whether it is a regular file of e's size.
func (d *outputDirectory) statEntry(e entry) (fs.FileInfo, bool) {
	info, err := d.root.Lstat(e.path)
	return info, err == nil && info.Mode().IsRegular() && info.Size() == e.size
}

// hasContent reports whether the file at e's path has e's content.
func (d *outputDirectory) hasContent(e entry) bool {
	if _, ok := d.statEntry(e); !ok {
		return false
	}
	file, err := d.root.Open(e.path)
	if err != nil {
		return false
	}
	hash := cache.NewHasher()
	_, err = io.Copy(hash, file)
	return errors.Join(err, file.Close()) == nil && hash.Digest() == e.content
}

// setModTimeTag moves a file's modification time back by less than a second, so that its
// sub-second part is derived from content. Any edit sets a different time, so the tag shows that a
// file is unmodified without reading it and without storing a time in the manifest.
func (d *outputDirectory) setModTimeTag(name string, content cache.Digest) {
	tag := computeModTimeTag(content)
	modTime := time.Now().Add(-tag).Truncate(time.Second).Add(tag)
	_ = d.root.Chtimes(name, time.Time{}, modTime) // a file without a tag is read instead
}

func (d *outputDirectory) hasModTimeTag(e entry) bool {
	info, ok := d.statEntry(e)
	return ok && time.Duration(info.ModTime().Nanosecond()) == computeModTimeTag(e.content)
}

// computeModTimeTag returns an odd multiple of NTFS's 100 ns resolution, which no coarser clock can
// produce by chance.
func computeModTimeTag(content cache.Digest) time.Duration {
	const tick = 100 * time.Nanosecond
	ticks := time.Duration(binary.LittleEndian.Uint32(content[:]) | 1)
	return ticks * tick % time.Second
}
