package cache

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
)

// Badger cannot be given a corrupt database: it panics in its own goroutines, and its errors do not
// distinguish corruption from I/O errors. So the files are verified before it opens them. A file is
// corrupt only if it was read without error and its content is invalid.

// errCorrupt reports a file whose content is invalid.
var errCorrupt = errors.New("corrupt file")

const tableExtension = ".sst"

// A tableFile is one of Badger's immutable sorted tables.
type tableFile struct {
	name    string
	level   uint8
	size    int64
	modTime int64 // in nanoseconds; a rebuild reuses names
}

func sumSizes(tables []tableFile) (size int64) {
	for _, t := range tables {
		size += t.size
	}
	return size
}

// listTables returns the tables in the manifest, and the names of files that are missing or corrupt.
// If the manifest itself is one of those, it returns every table in the directory.
func (d *database) listTables() (tables []tableFile, corrupt []string, err error) {
	files, err := listDirectory(d.dir.join(databaseDir))
	if err != nil {
		return nil, nil, err
	}
	files = slices.DeleteFunc(files, func(info fs.FileInfo) bool { return !info.Mode().IsRegular() })
	var levels map[string]uint8
	hasManifest := slices.ContainsFunc(files, func(info fs.FileInfo) bool { return info.Name() == badger.ManifestFilename })
	if hasManifest {
		if levels, err = d.readManifest(); err != nil && !errors.Is(err, errCorrupt) {
			return nil, nil, err
		}
	}
	for _, info := range files {
		if level, listed := levels[info.Name()]; listed || levels == nil && filepath.Ext(info.Name()) == tableExtension {
			tables = append(tables, tableFile{info.Name(), level, info.Size(), info.ModTime().UnixNano()})
			delete(levels, info.Name())
		}
	}
	if levels == nil && (hasManifest || len(tables) > 0) {
		return tables, []string{badger.ManifestFilename}, nil
	}
	return tables, slices.Sorted(maps.Keys(levels)), nil
}

// readManifest returns the level of each table by file name, or errCorrupt.
func (d *database) readManifest() (map[string]uint8, error) {
	path := d.dir.join(databaseDir, badger.ManifestFilename)
	// ReplayManifestFile reports a read error as an invalid header, so read the file first.
	if _, err := d.readFile(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, d.buildOptions(""))
	if _, isIOError := errors.AsType[*fs.PathError](err); isIOError {
		return nil, err
	} else if err != nil {
		return nil, errCorrupt
	}
	levels := map[string]uint8{}
	for id, t := range manifest.Tables {
		if t.Level >= levelCount || t.KeyID != 0 || t.Compression != options.None {
			return nil, errCorrupt
		}
		levels[table.IDToFilename(id)] = t.Level
	}
	return levels, nil
}

// loadTable reads t into memory and verifies every block. It returns errCorrupt or an I/O error.
func (d *database) loadTable(t tableFile) (*table.Table, error) {
	content, err := d.readFile(d.dir.join(databaseDir, t.name))
	if err != nil {
		return nil, err
	}
	loaded, err := parseTable(content)
	if err != nil {
		return nil, errCorrupt
	}
	d.verified[t] = true
	return loaded, nil
}

func parseTable(content []byte) (t *table.Table, err error) {
	defer recoverAsError(&err)
	if t, err = table.OpenInMemoryTable(content, 0, &table.Options{ChkMode: options.OnBlockRead}); err != nil {
		return nil, err
	}
	return t, t.VerifyChecksum()
}

// verifyAndRepair prepares the directory for badger.Open and returns its tables. It verifies the
// tables that this process has not yet verified, and rebuilds the database if any file is corrupt.
func (d *database) verifyAndRepair() ([]tableFile, error) {
	tables, corrupt, err := d.listTables()
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, t := range tables {
		if names[t.name] = true; d.verified[t] {
			continue
		}
		if _, err := d.loadTable(t); errors.Is(err, errCorrupt) {
			corrupt = append(corrupt, t.name)
		} else if err != nil {
			return nil, err
		}
	}
	if len(corrupt) == 0 {
		return tables, removeFilesExcept(d.dir.join(databaseDir), func(name string) bool { return names[name] })
	}
	d.logger.Warn().Strs("files", corrupt).Msg("rebuilding the cache database without its corrupt files")
	if err := d.rebuild(func(*entry) bool { return true }); err != nil {
		return nil, d.dir.wrapWriteError(err)
	}
	tables, _, err = d.listTables()
	return tables, err
}

// readEntries returns the latest version of each entry in the valid tables, in random order, and
// the names of the corrupt files. It modifies nothing.
func (d *database) readEntries() (entries []*entry, corrupt []string, err error) {
	tables, corrupt, err := d.listTables()
	if err != nil {
		return nil, nil, err
	}
	type versionedEntry struct {
		*entry
		version uint64
	}
	latest := map[entryKey]versionedEntry{}
	for _, t := range tables {
		loaded, err := d.loadTable(t)
		if errors.Is(err, errCorrupt) {
			corrupt = append(corrupt, t.name)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		it := loaded.NewIterator(table.NOCACHE)
		for it.Rewind(); it.Valid(); it.Next() {
			key, version, value := y.ParseKey(it.Key()), y.ParseTs(it.Key()), it.Value()
			if len(key) == len(entryKey{}) && version >= latest[entryKey(key)].version {
				latest[entryKey(key)] = versionedEntry{&entry{entryKey(key), value.Value, value.UserMeta == tombstoneMeta}, version}
			}
		}
		_ = it.Close() // the table is in memory
	}
	for _, e := range latest {
		if !e.deleted {
			entries = append(entries, e.entry)
		}
	}
	return entries, corrupt, nil
}

// rebuild replaces the database with one that contains the valid entries that match keep. The old
// database is deleted only once the new one is complete, so a crash or a full disk loses nothing.
func (d *database) rebuild(keep func(*entry) bool) error {
	entries, _, err := d.readEntries()
	if err != nil {
		return err
	}
	tempPath := d.dir.join(tempDir, databaseDir)
	if err := os.RemoveAll(tempPath); err != nil {
		return err
	}
	defer os.RemoveAll(tempPath)
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return !keep(e) })
	if err := d.writeBatch(tempPath, nil, entries, false); err != nil {
		return err
	}
	if err := os.Rename(tempPath, d.dir.join(rebuiltDir)); err != nil {
		return err
	}
	return d.commitRebuild()
}

// commitRebuild replaces databaseDir with rebuiltDir if that exists.
func (d *database) commitRebuild() error {
	if exists, err := fileExists(d.dir.join(rebuiltDir)); !exists {
		return err
	}
	if err := os.RemoveAll(d.dir.join(databaseDir)); err != nil {
		return err
	}
	return os.Rename(d.dir.join(rebuiltDir), d.dir.join(databaseDir))
}
