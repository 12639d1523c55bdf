package outdir

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// withOtherStudies adds the managed files of other studies that still exist, so that Sync keeps them.
// One whose path is among files moves to a directory with the name of its study's file.
func (d *outputDirectory) withOtherStudies(files []File) []File {
	isUsed := make(map[string]bool, len(files))
	for i, file := range files {
		files[i].study, isUsed[file.Path] = d.study, true
	}
	for _, name := range slices.Sorted(maps.Keys(d.manifest)) {
		i := slices.IndexFunc(d.manifest[name], func(e entry) bool { return d.isOfOtherStudy(e) && (d.hasModTimeTag(e) || d.hasContent(e)) })
		if i < 0 {
			continue
		}
		e := d.manifest[name][i]
		kept := File{Path: name, Source: e.content, Aggregate: true, study: e.study, Write: func(w io.Writer) error {
			file, err := d.root.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = io.Copy(w, file)
			return err
		}}
		for isUsed[kept.Path] {
			kept.Path = path.Join(path.Base(e.study), kept.Path)
		}
		files, isUsed[kept.Path] = append(files, kept), true
	}
	return files
}

func (d *outputDirectory) isOfOtherStudy(e entry) bool {
	if e.study == "" || e.study == d.study {
		return false
	}
	_, err := os.Stat(filepath.Join(d.root.Name(), e.study))
	return err == nil
}

// relativize returns the slash-separated path of study from dir, or its absolute path if there is none.
func relativize(dir, study string) string {
	absoluteDir, _ := filepath.Abs(dir) // fails only without a working directory
	absolute, _ := filepath.Abs(study)
	relative, _ := filepath.Rel(absoluteDir, absolute)
	return filepath.ToSlash(cmp.Or(relative, absolute))
}
